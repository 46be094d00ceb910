#pragma once

#include "core/base/Time.h"

#include <string>

namespace dwell::bench {

// Threads that take turns on CPUs. In each turn a thread runs the zone "job", which has a deadline and now
// and then misses it. The session has all that a recording as root would: states, samples, waits, locks,
// requests, metrics, frames, plots, messages, frequencies and polled counters.
struct Workload {
    int threads = 4; // at any one time
    int cpus = 4;
    std::int64_t rounds = 0; // each has one turn for each thread
    Nanos period = 0;        // between rounds, if they do not follow each other at once
    int branches = 3;        // chains of zones inside a job
    int depth = 3;           // with the job
    int names = 12;          // of the zones in those chains
    Nanos zoneCost = 50 * Microsecond;
    int threadsInProcess = 0;      // 0 for all
    std::int64_t roundsInLife = 0; // after which processes give way to new ones; 0 for never
    bool hasRanks = false;         // each process is one
    int requestsInTurn = 1;
    std::int64_t requestsInFlight = 8; // in each process
    int stacks = 20'000;
};

void writeSession(const Workload& workload, const std::string& path);

} // namespace dwell::bench
