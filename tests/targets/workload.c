/* Workloads for the benchmarks.
 *   workload w1 ZONES        one thread, six names, three depths, about 20 ns of work for each zone
 *   workload shape THREADS NAMES DEPTH ZONES
 *   workload cost ROUNDS CALL   prints the CPU nanoseconds of a call, and of two counter reads, for each
 * round Each ends by printing its seconds, CPU seconds and peak KiB. */
#include "../../collectors/probe/src/layout.h"

#include <dwell/dwell.h>
#include <dwell/timer.h>
#include <tracy/TracyC.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static _Thread_local uint64_t state = 88172645463325252U;

static double secondsOn(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline uint64_t nextRandom(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static inline void work(void)
{
    const uint64_t choice = nextRandom();
    for (uint64_t left = choice % 100000 == 0 ? 20000 : 4 + (choice >> 32) % 24; left > 0; --left)
        nextRandom();
    __asm__ volatile("" : : : "memory");
}

#define BRANCH(name)                                                                                         \
    {                                                                                                        \
        DWELL_ZONE(name);                                                                                    \
        {                                                                                                    \
            DWELL_ZONE("first leaf");                                                                        \
            work();                                                                                          \
        }                                                                                                    \
        DWELL_ZONE("second leaf");                                                                           \
        work();                                                                                              \
    }

static void runW1(long zones)
{
    for (long round = 0; round < zones / 10; ++round) {
        DWELL_ZONE("round");
        BRANCH("read")
        BRANCH("compute")
        BRANCH("write")
    }
}

static struct {
    long names, depth, zonesEach;
    char (*texts)[32];
} shape;

static void* runShape(void* seed)
{
    state += (uintptr_t)seed;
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

/* The two sides alternate, so that a drifting machine affects both. */
enum { COUNT = 100000 };
#define COST(call)                                                                                           \
    for (long round = 0; round < rounds; ++round) {                                                          \
        const double start = secondsOn(CLOCK_THREAD_CPUTIME_ID);                                             \
        for (int index = 0; index < COUNT; ++index) {                                                        \
            call;                                                                                            \
        }                                                                                                    \
        printCost(start);                                                                                    \
    }

static void printCost(double start)
{
    const double middle = secondsOn(CLOCK_THREAD_CPUTIME_ID);
    for (int index = 0; index < COUNT; ++index) {
        const uint64_t first = dwell_read_counter();
        __asm__ volatile("" : : "r"(dwell_read_counter() - first));
    }
    const double end = secondsOn(CLOCK_THREAD_CPUTIME_ID);
    printf("%.3f %.3f\n", (middle - start) * 1e9 / COUNT, (end - middle) * 1e9 / COUNT);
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
    static int64_t values[1024];
    static int64_t sizes[1024];
    for (int index = 0; index < 1024; ++index) {
        values[index] = (int64_t)(nextRandom() % 1000);
        sizes[index] = 512 << nextRandom() % 4;
    }
    const int64_t linear[] = {0, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000};
    const int64_t exponential[] = {1, 3, 9, 27, 81, 243, 729};
    dwell_define_node("linear", NULL, linear, 11, 1);
    dwell_define_node("exponential", NULL, exponential, 7, 1);

    if (strcmp(call, "zone") == 0)
        COST(DWELL_ZONE("empty"))
    else if (strcmp(call, "tracy") == 0)
        COST(TracyCZone(zone, 1); TracyCZoneEnd(zone))
    else if (strcmp(call, "timer") == 0)
        COST(dwell_timer_start(&timer); dwell_timer_stop(&timer))
    else if (strcmp(call, "counter") == 0)
        COST(DWELL_COUNT("counter", "item", index & 3, 1))
    else if (strcmp(call, "queue") == 0)
        COST(DWELL_QUEUE("queue", "item", index & 3, values[index & 1023]))
    else if (strcmp(call, "throughput") == 0)
        COST(DWELL_THROUGHPUT("throughput", "item", index & 3, sizes[index & 1023]))
    else if (strcmp(call, "linear") == 0)
        COST(DWELL_HISTOGRAM("linear", "item", 0, values[index & 1023]))
    else if (strcmp(call, "exponential") == 0)
        COST(DWELL_HISTOGRAM("exponential", "item", 0, values[index & 1023]))
    else if (strcmp(call, "log") == 0)
        COST(DWELL_HISTOGRAM("log", "item", 0, values[index & 1023]))
    else if (strcmp(call, "stamp") == 0)
        COST(stampRequest(index))
}

int main(int argc, char** argv)
{
    long numbers[4] = {0};
    for (int index = 2; index < argc && index < 6; ++index)
        numbers[index - 2] = strtol(argv[index], NULL, 10);
    const double start = secondsOn(CLOCK_MONOTONIC);
    if (argc == 3 && strcmp(argv[1], "w1") == 0)
        runW1(numbers[0]);
    else if (argc == 4 && strcmp(argv[1], "cost") == 0)
        runCost(argv[3], numbers[0]);
    else if (argc == 6 && strcmp(argv[1], "shape") == 0)
        runShapes(numbers[0], numbers[1], numbers[2], numbers[3]);
    else
        return 2;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.6f %.6f %ld\n", secondsOn(CLOCK_MONOTONIC) - start, secondsOn(CLOCK_PROCESS_CPUTIME_ID),
           usage.ru_maxrss);
    return 0;
}
