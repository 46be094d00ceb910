/* A file in which `faulty tick` keeps its own count, to check a recording against. */
#ifndef TALLY_H
#define TALLY_H

#include <stdint.h>

enum { TallyRoom = 1 << 18 };

struct Tally {
    int64_t pid;
    int64_t isToStop;        /* set by the test */
    int64_t count;           /* of the zones that have ended; each has its number as its value */
    int64_t ends[TallyRoom]; /* on CLOCK_MONOTONIC, just after each */
};

#endif
