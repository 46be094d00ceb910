/* For recordings that go wrong. It takes these steps in order:
 *   tick=FILE        a zone every 2 ms, until the tally in that file says to stop
 *   noise=N          N zones, each with 8 bytes that cannot be compressed
 *   zones=N          N zones without
 *   messages=N       N messages of a thousand random letters
 *   work=MS          spins
 *   sleep=MS
 *   wait             prints its pid, and waits for a line
 *   stop, continue   does that to its parent, the recorder
 *   reuse=FILE       closes every descriptor and opens FILE under each number that was in use
 *   forks=N          children, each with a thread that makes one zone
 *   truncate         tries to cut the probe's memory short, and prints whether it could
 *   spoil=AREA:HOW:SEED   overwrites shared memory for a while, and exits. AREA is arena, slots, pool, agent
 * or journal, and HOW is zeros, ones, noise or small */
#define _GNU_SOURCE
#include "../../collectors/agent/layout.h"
#include "../../collectors/probe/src/layout.h"
#include "burn.h"
#include "tally.h"

#include <dwell/dwell.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(work)

static uint64_t state = 88172645463325252U;

static uint64_t nextRandom(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void tick(const char* path)
{
    volatile struct Tally* tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    if (tally == MAP_FAILED)
        exit(3);
    tally->pid = getpid();
    for (int64_t number = 0; number < TallyRoom && !tally->isToStop; ++number) {
        DWELL_ZONE_BEGIN("tick");
        DWELL_ZONE_VALUE(number);
        DWELL_ZONE_END();
        tally->ends[number] = (int64_t)dwell_read_clock();
        __atomic_store_n(&tally->count, number + 1, __ATOMIC_RELEASE);
        usleep(2000);
    }
}

static void makeNoise(long count)
{
    for (long index = 0; index < count; ++index) {
        DWELL_ZONE("noise");
        DWELL_ZONE_VALUE((int64_t)(nextRandom() >> 1));
    }
}

static void makeZones(long count)
{
    for (long index = 0; index < count; ++index) {
        DWELL_ZONE("plain");
    }
}

static void makeMessages(long count)
{
    char text[1001] = "";
    for (long index = 0; index < count; ++index) {
        for (size_t place = 0; place + 1 < sizeof text; ++place)
            text[place] = (char)('!' + nextRandom() % 90);
        DWELL_MESSAGE(text);
    }
}

static void stopParent(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", getppid());
    kill(getppid(), SIGSTOP);
    for (char text[512] = ""; strstr(text, ") T ") == NULL; usleep(1000)) {
        const int file = open(path, O_RDONLY);
        if (read(file, text, sizeof text - 1) <= 0)
            exit(3);
        close(file);
    }
}

static void reuseDescriptors(const char* path)
{
    enum { Highest = 256 };
    closefrom(3);
    const int file = open(path, O_RDWR);
    for (int number = 4; number < Highest; ++number)
        dup2(file, number);
}

static void* makeOneZone(void* unused)
{
    makeNoise(1);
    return unused;
}

// A child fails if it finds that a descriptor has been closed behind its back.
static void forkChildren(long count)
{
    for (long index = 0; index < count; ++index) {
        if (fork() == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, makeOneZone, NULL);
            pthread_join(thread, NULL);
            _exit(fcntl(200, F_GETFD) != 0);
        }
        int status = 0;
        if (wait(&status) < 0 || status != 0)
            exit(3);
    }
}

static int arenaFile(void)
{
    return (int)strtol(getenv(DWELL_ARENA_VARIABLE), NULL, 10);
}

static char* agentMemory(size_t* size)
{
    char line[512];
    char* begin = NULL;
    FILE* maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps) != NULL) {
        char* rest = NULL;
        if (strstr(line, "/SYSV") == NULL)
            continue;
        begin = (char*)strtoul(line, &rest, 16);
        *size = (size_t)((char*)strtoul(rest + 1, NULL, 16) - begin);
    }
    fclose(maps);
    if (begin == NULL)
        exit(3);
    return begin;
}

static void overwrite(char* begin, size_t size, const char* how)
{
    // Small numbers pass more checks than large ones.
    const int isSmall = strcmp(how, "small") == 0;
    if (!isSmall && strcmp(how, "noise") != 0) {
        memset(begin, strcmp(how, "ones") == 0 ? 0xff : 0, size);
        return;
    }
    for (volatile uint32_t* word = (uint32_t*)begin; (char*)(word + 1) <= begin + size; ++word)
        *word = (uint32_t)nextRandom() >> (isSmall ? nextRandom() % 32 : 0);
}

// The recorder reads meanwhile. Neither the probe nor the agent is meant to survive it, so they get no turn.
static void spoil(char* text)
{
    const char* area = strsep(&text, ":");
    const char* how = strsep(&text, ":");
    state += strtoul(text, NULL, 10);
    const uint64_t everySignal = ~(uint64_t)0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &everySignal, NULL, sizeof everySignal);

    size_t size = DWELL_POOL_OFFSET + (1 << 20);
    const int isAgents = strcmp(area, "agent") == 0 || strcmp(area, "journal") == 0;
    char* begin =
        isAgents ? agentMemory(&size) : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, arenaFile(), 0);
    if (strcmp(area, "slots") == 0) {
        begin += offsetof(struct dwell_arena, slots);
        size = 16 * sizeof(struct dwell_slot);
    } else if (strcmp(area, "pool") == 0) {
        stopParent();
        makeNoise(1000);
        begin += DWELL_POOL_OFFSET;
        size -= DWELL_POOL_OFFSET;
        overwrite(begin, size, how);
        kill(getppid(), SIGCONT);
    } else if (strcmp(area, "journal") == 0) {
        begin += offsetof(struct dwell_agent_header, journal);
        size = sizeof(struct dwell_journal);
    }
    for (int round = 0; round < 3; ++round) {
        overwrite(begin, size, how);
        usleep(100000);
    }
    syscall(SYS_exit_group, 0);
}

int main(int argc, char** argv)
{
    for (int index = 1; index < argc; ++index) {
        char* value = argv[index];
        const char* step = strsep(&value, "=");
        const long number = value != NULL ? strtol(value, NULL, 10) : 0;
        if (strcmp(step, "wait") == 0) {
            printf("%d\n", getpid());
            fflush(stdout);
            getchar();
        } else if (strcmp(step, "stop") == 0) {
            stopParent();
        } else if (strcmp(step, "continue") == 0) {
            kill(getppid(), SIGCONT);
        } else if (strcmp(step, "truncate") == 0) {
            puts(ftruncate(arenaFile(), 0) == 0 ? "cut" : "refused");
        } else if (value == NULL) {
            fprintf(stderr, "%s needs a value\n", step);
            return 2;
        } else if (strcmp(step, "tick") == 0) {
            tick(value);
        } else if (strcmp(step, "noise") == 0) {
            makeNoise(number);
        } else if (strcmp(step, "zones") == 0) {
            makeZones(number);
        } else if (strcmp(step, "messages") == 0) {
            makeMessages(number);
        } else if (strcmp(step, "work") == 0) {
            work((int)number);
        } else if (strcmp(step, "sleep") == 0) {
            usleep((useconds_t)number * 1000);
        } else if (strcmp(step, "reuse") == 0) {
            reuseDescriptors(value);
        } else if (strcmp(step, "forks") == 0) {
            forkChildren(number);
        } else if (strcmp(step, "spoil") == 0) {
            spoil(value);
        } else {
            return 2;
        }
    }
    return 0;
}
