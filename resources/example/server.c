// Stands in for a server: three threads that work and wait by turns, one far more than the others. It runs
// until it is stopped.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct Duty {
    const char* name;
    int rounds;
};

static void* serve(void* argument)
{
    const struct Duty* duty = argument;
    pthread_setname_np(pthread_self(), duty->name);
    for (volatile unsigned hash = 0; usleep(5000) == 0;) {
        for (int round = 0; round < duty->rounds; ++round)
            hash = hash * 31 + 7;
    }
    return NULL;
}

int main(void)
{
    static struct Duty duties[] = {{"listener", 50000}, {"compactor", 4000000}, {"logger", 200000}};
    pthread_t thread;
    for (int index = 0; index < 3; ++index)
        pthread_create(&thread, NULL, serve, &duties[index]);
    puts("Serving.");
    fflush(stdout);
    return pthread_join(thread, NULL);
}
