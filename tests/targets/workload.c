/* Runs the loads of loads.h, and others, through the probe.
 *   workload w1 ZONES
 *   workload shape THREADS NAMES DEPTH ZONES
 *   workload flight KEYS REQUESTS
 *   workload cost ROUNDS CALL
 *   workload worst SLOTS BURST PAUSE */
#include "loads.h"

#include <dwell/dwell.h>
#include <dwell/timer.h>
#include <tracy/TracyC.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct {
    long names, depth, zonesEach;
    char (*texts)[32];
} shape;

static void* runShape(void* seed)
{
    randomState += (uintptr_t)seed;
    for (long done = 0; done < shape.zonesEach; done += shape.depth) {
        for (long level = 0; level < shape.depth; ++level) {
            DWELL_ZONE_BEGIN(shape.texts[nextRandom() % (uint64_t)shape.names]);
            for (int step = 0; step < 8; ++step)
                work();
        }
        for (long level = 0; level < shape.depth; ++level)
            DWELL_ZONE_END();
    }
    return NULL;
}

static void runShapes(long threadCount, long names, long depth, long zones)
{
    static pthread_t threads[8192];
    shape.names = names;
    shape.depth = depth;
    shape.zonesEach = zones / threadCount;
    shape.texts = calloc((size_t)names, sizeof *shape.texts);
    for (long index = 0; index < names; ++index)
        snprintf(shape.texts[index], sizeof shape.texts[index], "zone %ld", index);
    for (long index = 0; index < threadCount; ++index)
        pthread_create(&threads[index], NULL, runShape, (void*)index);
    for (long index = 0; index < threadCount; ++index)
        pthread_join(threads[index], NULL);
}

/* So many requests are open at any time. */
static void runFlight(long keys, long requests)
{
    for (long number = 0; number < requests + keys; ++number) {
        if (number < requests)
            DWELL_REQUEST_BEGIN("read", 0, number);
        if (number >= keys)
            DWELL_REQUEST_END("read", 0, number - keys);
        for (int step = 0; step < 16; ++step)
            work();
    }
}

static void stampRequest(int stamp)
{
    if (stamp % 2 == 0)
        DWELL_REQUEST_BEGIN("read", 0, stamp);
    else
        DWELL_REQUEST_END("read", 0, stamp - 1);
}

static void runCost(const char* call, long rounds)
{
    static struct dwell_timer timer = DWELL_TIMER("timer");
    static struct Inputs inputs;
    makeInputs(&inputs);
    const int64_t linear[] = {0, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000};
    const int64_t exponential[] = {1, 3, 9, 27, 81, 243, 729};
    dwell_define_node("linear", NULL, linear, 11, 1);
    dwell_define_node("exponential", NULL, exponential, 7, 1);

    if (strcmp(call, "zone") == 0)
        COST(rounds, DWELL_ZONE("empty"))
    else if (strcmp(call, "tracy") == 0)
        COST(rounds, TracyCZone(zone, 1); TracyCZoneEnd(zone))
    else if (strcmp(call, "timer") == 0)
        COST(rounds, dwell_timer_start(&timer); dwell_timer_stop(&timer))
    else if (strcmp(call, "counter") == 0)
        COST(rounds, DWELL_COUNT("counter", "item", index & 3, 1))
    else if (strcmp(call, "queue") == 0)
        COST(rounds, DWELL_QUEUE("queue", "item", index & 3, inputs.values[index & 1023]))
    else if (strcmp(call, "throughput") == 0)
        COST(rounds, DWELL_THROUGHPUT("throughput", "item", index & 3, inputs.sizes[index & 1023]))
    else if (strcmp(call, "linear") == 0)
        COST(rounds, DWELL_HISTOGRAM("linear", "item", 0, inputs.values[index & 1023]))
    else if (strcmp(call, "exponential") == 0)
        COST(rounds, DWELL_HISTOGRAM("exponential", "item", 0, inputs.values[index & 1023]))
    else if (strcmp(call, "log") == 0)
        COST(rounds, DWELL_HISTOGRAM("log", "item", 0, inputs.values[index & 1023]))
    else if (strcmp(call, "stamp") == 0)
        COST(rounds, stampRequest(index))
}

int main(int argc, char** argv)
{
    long numbers[4] = {0};
    for (int index = 2; index < argc && index < 6; ++index)
        numbers[index - 2] = strtol(argv[index], NULL, 10);
    const double began = secondsOn(CLOCK_MONOTONIC);
    if (argc == 3 && strcmp(argv[1], "w1") == 0)
        W1(DWELL_ZONE, numbers[0])
    else if (argc == 4 && strcmp(argv[1], "flight") == 0)
        runFlight(numbers[0], numbers[1]);
    else if (argc == 5 && strcmp(argv[1], "worst") == 0)
        WORST_CASE(numbers[0], numbers[1], numbers[2], DWELL_ZONE("empty"));
    else if (argc == 4 && strcmp(argv[1], "cost") == 0)
        runCost(argv[3], numbers[0]);
    else if (argc == 6 && strcmp(argv[1], "shape") == 0)
        runShapes(numbers[0], numbers[1], numbers[2], numbers[3]);
    else
        return 2;
    printUsage(began);
    return 0;
}
