/* Uses the probe in the way that its first argument names. */
#include "../../collectors/probe/src/layout.h"

#include <dwell/dwell.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void zones(const char* name, long count)
{
    for (long index = 0; index < count; ++index) {
        DWELL_ZONE(name);
    }
}

__attribute__((constructor(101))) static void beforeMain(void)
{
    if (getenv("PROBED_EARLY") != NULL)
        zones("before main", 1);
}

__attribute__((destructor)) static void afterMain(void)
{
    if (getenv("PROBED_EARLY") != NULL)
        zones("after main", 1);
}

static void forgetToEnd(void)
{
    DWELL_ZONE("careful");
    DWELL_ZONE_BEGIN("forgotten");
}

/* Prints two readings of the clock that the zone "sleep" lies between, and two that lie inside it. */
static void everything(void)
{
    DWELL_THREAD_NAME("a) b,\"<b>\n\xff");
    DWELL_ZONE_END();
    for (int slot = 0; slot < 1000; ++slot) {
        DWELL_FRAME("slot");
        DWELL_ZONE("outer");
        DWELL_ZONE_BEGIN("inner");
        DWELL_ZONE_END();
        DWELL_ZONE_TAG(slot % 4 == 0 ? "UL" : "DL");
        DWELL_PLOT("backlog", slot * 0.5);
    }
    DWELL_PLOT("backlog", NAN);
    forgetToEnd();
    char text[] = "hello";
    DWELL_MESSAGE(text);
    text[0] = 'j';
    DWELL_MESSAGE(text);

    const uint64_t before = dwell_read_clock();
    DWELL_ZONE_BEGIN("sleep");
    DWELL_ZONE_VALUE(9007199254740993);
    const uint64_t first = dwell_read_clock();
    usleep(300000);
    const uint64_t second = dwell_read_clock();
    DWELL_ZONE_END();
    printf("%lu %lu %lu %lu", before, first, second, dwell_read_clock());
}

static void* briefThread(void* unused)
{
    errno = EDOM;
    DWELL_THREAD_NAME("brief");
    zones("brief", 3);
    if (errno != EDOM)
        abort();
    return unused;
}

static void briefThreads(long count)
{
    for (long index = 0; index < count; ++index) {
        pthread_t thread;
        pthread_create(&thread, NULL, briefThread, NULL);
        pthread_join(thread, NULL);
    }
}

/* Each child closes its descriptors, as launchers do, and runs this program again. */
static void forkChildren(long count)
{
    DWELL_ZONE("parent");
    for (long index = 0; index < count; ++index) {
        if (fork() == 0) {
            zones("forked", 2);
            DWELL_ZONE("until exec");
            closefrom(3);
            execl("/proc/self/exe", "probed", "zones", "5", NULL);
        }
        wait(NULL);
    }
}

static void recurse(long depth)
{
    DWELL_ZONE("deep");
    if (depth > 1)
        recurse(depth - 1);
}

static int isStopped(pid_t pid)
{
    char text[512] = "";
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    const int file = open(text, O_RDONLY);
    const int found = read(file, text, sizeof text - 1) > 0 && strstr(text, ") T ") != NULL;
    close(file);
    return found;
}

static void floodAStoppedRecorder(long count)
{
    DWELL_ZONE("around");
    kill(getppid(), SIGSTOP);
    while (!isStopped(getppid()))
        usleep(1000);
    zones("flood", count);
    kill(getppid(), SIGCONT);
    zones("flood", count);
}

/* Overwrites the arena with noise, through its file, so that the probe itself never runs again. */
static void scribble(unsigned seed)
{
    zones("before", 20000);
    const int file = (int)strtol(getenv(DWELL_ARENA_VARIABLE), NULL, 10);
    const off_t slots = __builtin_offsetof(struct dwell_arena, slots);
    for (int round = 0; round < 3000; ++round) {
        const off_t area = round % 3 == 0 ? 0 : round % 3 == 1 ? slots : DWELL_POOL_OFFSET;
        const off_t size = round % 3 == 0 ? 256 : round % 3 == 1 ? 1024 : 65536;
        const int32_t noise = rand_r(&seed) % 2 ? rand_r(&seed) % 4096 * 16 : rand_r(&seed) - RAND_MAX / 2;
        if (pwrite(file, &noise, sizeof noise, area + rand_r(&seed) % size / 4 * 4) < 0)
            abort();
        if (round % 50 == 0)
            usleep(3000);
    }
    _exit(0);
}

/* Answers each line with whether it is being recorded. A number makes that many zones. */
static void serve(void)
{
    DWELL_THREAD_NAME("server");
    DWELL_ZONE("lifetime");
    for (char line[32]; fgets(line, sizeof line, stdin) != NULL; fflush(stdout)) {
        if (line[0] == '(')
            DWELL_ZONE_BEGIN("bracket");
        else if (line[0] == ')')
            DWELL_ZONE_END();
        else if (line[0] == 'f')
            forkChildren(1);
        else if (line[0] == 'd' && fork() != 0)
            _exit(wait(NULL) < 0);
        for (long left = strtol(line, NULL, 10); left > 0; --left) {
            DWELL_ZONE("request");
        }
        printf("%d %d\n", *dwell_gate != 0, getpid());
    }
}

int main(int argc, char** argv)
{
    const char* mode = argc > 1 ? argv[1] : "";
    const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "everything") == 0) {
        everything();
    } else if (strcmp(mode, "zones") == 0) {
        zones("plain", number);
    } else if (strcmp(mode, "threads") == 0) {
        briefThreads(number);
    } else if (strcmp(mode, "fork") == 0) {
        forkChildren(number);
    } else if (strcmp(mode, "deep") == 0) {
        recurse(number);
    } else if (strcmp(mode, "flood") == 0) {
        floodAStoppedRecorder(number);
    } else if (strcmp(mode, "scribble") == 0) {
        scribble((unsigned)number);
    } else if (strcmp(mode, "serve") == 0) {
        serve();
    } else if (strcmp(mode, "killed") == 0) {
        DWELL_ZONE("doomed");
        DWELL_ZONE_TAG("last");
        zones("done", number);
        raise(SIGKILL);
    } else {
        return 2;
    }
    return 0;
}
