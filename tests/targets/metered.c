/* Makes metric and request calls in the way that its first argument names. */
#include <dwell/dwell.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static void observe(const char* node, const int64_t* edges, uint32_t edgeCount, const int64_t* values,
                    size_t valueCount)
{
    dwell_define_node(node, "shapes", edges, edgeCount, 1);
    for (size_t index = 0; index < valueCount; ++index)
        DWELL_HISTOGRAM(node, "values", 0, values[index]);
}

static void examples(void)
{
    DWELL_COUNT("balance", "steps", UINT64_MAX, 5);
    DWELL_COUNT("balance", "steps", UINT64_MAX, -7);
    DWELL_COUNT("balance", "steps", UINT64_MAX, 1);
    for (int size = 0; size < 12; ++size)
        DWELL_THROUGHPUT("disk", "write", 7, size < 2 ? 512 : 1024 << size);
    for (int depth = 1; depth <= 4; ++depth)
        DWELL_QUEUE("queue", "submit", 0, depth * depth);
    DWELL_USAGE("ticks", "poll", 0, 30);
    DWELL_USAGE("ticks", "work", 0, 90);
    dwell_define_node("dormant", NULL, NULL, 0, 0);
    DWELL_COUNT("dormant", "calls", 0, 1);

    const int64_t linear[] = {-20, 0, 20, 40};
    const int64_t linearValues[] = {-21, -20, -1, 0, 19, 39, 40};
    observe("linear", linear, COUNT_OF(linear), linearValues, COUNT_OF(linearValues));
    const int64_t narrow[] = {1000000, 1000001, 1000002};
    const int64_t narrowValues[] = {1000001, 999999, 1000001, 1000000, 1000002, 1000001};
    observe("narrow", narrow, COUNT_OF(narrow), narrowValues, COUNT_OF(narrowValues));
}

static long indexCount;

static void* countAway(void* calls)
{
    for (long call = 0; call < (long)calls; ++call) {
        DWELL_COUNT("calls", "all", call % indexCount, 3);
        DWELL_HISTOGRAM("spread", "all", 0, call % 1000 - 500);
    }
    return NULL;
}

/* 100 brief threads, two that run across several polls, and a child process. */
static void crowd(long indexes)
{
    indexCount = indexes;
    pthread_t threads[102];
    for (long index = 0; index < 102; ++index)
        pthread_create(&threads[index], NULL, countAway, (void*)(index < 100 ? 1000L : 400000L));
    countAway((void*)1000L);
    if (fork() == 0) {
        countAway((void*)1000L);
        _exit(0);
    }
    wait(NULL);
    usleep(250000);
    countAway((void*)98000L);
    for (int index = 0; index < 102; ++index)
        pthread_join(threads[index], NULL);
}

enum { REQUESTS = 50000, SLOW_EVERY = 4600, KEYS = 64 };
static int handOver[2];
static int giveBack[2];

static void* complete(void* unused)
{
    for (long number = 0; read(handOver[0], &number, sizeof number) == sizeof number;) {
        DWELL_REQUEST_STEP("read", "device", 3, number % KEYS);
        if (number % SLOW_EVERY == 0)
            usleep(20000);
        DWELL_REQUEST_END("read", 3, number % KEYS);
        if (write(giveBack[1], "", 1) != 1)
            abort();
    }
    return unused;
}

/* Up to KEYS are in flight, so each key is used again as soon as it is free. */
static void requests(void)
{
    pthread_t thread;
    if (pipe(handOver) != 0 || pipe(giveBack) != 0 || pthread_create(&thread, NULL, complete, NULL) != 0)
        abort();
    for (long number = 0; number < REQUESTS; ++number) {
        char token = 0;
        if (number >= KEYS && read(giveBack[0], &token, 1) != 1)
            abort();
        DWELL_REQUEST_BEGIN("read", 3, number % KEYS);
        DWELL_REQUEST_STEP("read", "queued", 3, number % KEYS);
        if (write(handOver[1], &number, sizeof number) != sizeof number)
            abort();
    }
    close(handOver[1]);
    pthread_join(thread, NULL);
    DWELL_REQUEST_BEGIN("read", 3, &thread);
    DWELL_REQUEST_END("read", 4, &thread);
}

int main(int argc, char** argv)
{
    const char* mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "examples") == 0)
        examples();
    else if (strcmp(mode, "crowd") == 0 && argc > 2)
        crowd(strtol(argv[2], NULL, 10));
    else if (strcmp(mode, "requests") == 0)
        requests();
    else
        return 2;
    return 0;
}
