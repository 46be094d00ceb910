/* Subscribes to its own figures, and prints each report as a line after a label. */
#include <dwell/dwell.h>
#include <dwell/subscribe.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 100, CALLS = 500 };

static const char* const nodes[] = {"calls", "sizes", "read", "calls"};
static sem_t reported;

static int print(const char* json, int is_last, void* label)
{
    printf("%s%s %s\n", (const char*)label, is_last ? "-last" : "", json);
    fflush(stdout);
    sem_post(&reported);
    return strcmp(label, "once") == 0;
}

static void wait_for_report(void)
{
    while (sem_trywait(&reported) == 0) {
    }
    sem_wait(&reported);
}

static void* end_requests(void* first)
{
    DWELL_THREAD_NAME("brief \"\xff\"");
    for (uintptr_t call = 0; call < CALLS; ++call) {
        DWELL_COUNT("calls", "brief", UINT64_MAX, 1);
        DWELL_HISTOGRAM("sizes", "", 0, (int64_t)call - 100);
        DWELL_COUNT("unwanted", "", 0, 1);
        DWELL_REQUEST_STEP("read", "device", 0, (uintptr_t)first + call);
        DWELL_REQUEST_END("read", 0, (uintptr_t)first + call);
    }
    return NULL;
}

static void crowd(void)
{
    DWELL_COUNT("calls", "main", 0, 1);
    const uint64_t first = dwell_subscribe(nodes, 4, 5, print, "first");
    DWELL_COUNT("calls", "main", 0, 10);
    for (uintptr_t key = 0; key <= THREADS * CALLS; ++key)
        DWELL_REQUEST_BEGIN("read", 0, key);
    wait_for_report();

    pthread_t threads[THREADS];
    for (uintptr_t thread = 0; thread < THREADS; ++thread)
        pthread_create(&threads[thread], NULL, end_requests, (void*)(thread * CALLS));
    for (int thread = 0; thread < THREADS; ++thread)
        pthread_join(threads[thread], NULL);

    const uint64_t second = dwell_subscribe(nodes, 1, 100000, print, "second");
    DWELL_COUNT("calls", "main", 0, 100);
    dwell_unsubscribe(first);
    DWELL_COUNT("calls", "main", 0, 1000);
    dwell_unsubscribe(second);
    DWELL_COUNT("calls", "main", 0, 10000);
}

static void leave(void)
{
    const uint64_t once = dwell_subscribe(nodes, 1, 1, print, "once");
    sem_wait(&reported);
    dwell_unsubscribe(once);

    dwell_subscribe(nodes, 1, 100000, print, "parent");
    DWELL_COUNT("calls", "main", 0, 1);
    if (fork() == 0) {
        dwell_subscribe(nodes, 1, 100000, print, "child");
        DWELL_COUNT("calls", "main", 0, 10);
        dwell_unsubscribe(DWELL_ALL_SUBSCRIPTIONS);
        _exit(0);
    }
    wait(NULL);
    dwell_unsubscribe(DWELL_ALL_SUBSCRIPTIONS);
    dwell_subscribe(nodes, 1, 100000, print, "never");
}

/* More requests that never end, and more sizes, than are kept. */
static void flood(void)
{
    const uint64_t subscription = dwell_subscribe(nodes, 3, 100000, print, "flood");
    for (int64_t call = 0; call < 1200000; ++call) {
        DWELL_REQUEST_BEGIN("read", 0, call);
        DWELL_THROUGHPUT("sizes", "", 0, call);
    }
    DWELL_REQUEST_END("read", 0, 1199999);
    dwell_unsubscribe(subscription);
}

/* For each letter of input: 'c' makes calls, 's' subscribes, and 'r' waits for a whole report. */
static void obey(void)
{
    for (int letter = 0; (letter = getchar()) != EOF; puts("done"), fflush(stdout)) {
        if (letter == 's')
            dwell_subscribe(nodes, 1, 10, print, "obeying");
        if (letter == 'r') {
            wait_for_report();
            wait_for_report();
        }
        if (letter == 'c') {
            DWELL_COUNT("calls", "main", 0, 1);
            DWELL_HISTOGRAM("sizes", "", 0, 25);
        }
    }
    dwell_unsubscribe(DWELL_ALL_SUBSCRIPTIONS);
}

int main(int argc, char** argv)
{
    sem_init(&reported, 0, 0);
    const char* mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "crowd") == 0)
        crowd();
    else if (strcmp(mode, "leave") == 0)
        leave();
    else if (strcmp(mode, "flood") == 0)
        flood();
    else
        obey();
    return 0;
}
