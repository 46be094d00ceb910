#include "tests/bench/matrix/Shapes.h"

namespace dwell::bench {
namespace {

template <typename WorkloadOf>
InputShape scaled(const char* name, const char* description, WorkloadOf workloadOf)
{
    return {name, description, {workloadOf(1), workloadOf(10)}};
}

Workload plainZones(std::int64_t millions)
{
    return {.rounds = millions * 2500, .branches = 33, .depth = 4, .zoneCost = 200};
}

} // namespace

std::vector<InputShape> inputShapes()
{
    return {
        {"tiny", "2 threads and 2,800 zones", {{.threads = 2, .cpus = 2, .rounds = 200, .stacks = 200}}},
        scaled("threads", "1,000 threads",
               [](int scale) { return Workload{.threads = 100 * scale, .cpus = 8, .rounds = 200}; }),
        scaled("processes", "10,000 short processes",
               [](int scale) {
                   return Workload{.threads = 8,
                                   .cpus = 8,
                                   .rounds = 1000 * scale,
                                   .threadsInProcess = 1,
                                   .roundsInLife = 8};
               }),
        scaled("names", "50,000 names of zones",
               [](int scale) {
                   return Workload{.rounds = 800 * scale,
                                   .branches = 32,
                                   .names = 5000 * scale,
                                   .zoneCost = 5 * Microsecond};
               }),
        scaled("depth", "zones 200 deep",
               [](int scale) {
                   return Workload{.rounds = 2000,
                                   .branches = 1,
                                   .depth = 20 * scale,
                                   .names = 40 * scale,
                                   .zoneCost = Microsecond};
               }),
        scaled("requests", "1 M requests in flight",
               [](int scale) {
                   return Workload{
                       .rounds = 400 * scale, .requestsInTurn = 100, .requestsInFlight = 100'000 * scale};
               }),
        scaled("cpus", "256 CPUs",
               [](int scale) {
                   const int cpus = (256 * scale + 9) / 10;
                   return Workload{.threads = cpus, .cpus = cpus, .rounds = 1000};
               }),
        scaled("day", "24 hours with a few events a second",
               [](int scale) {
                   return Workload{.threads = 2, .cpus = 2, .rounds = 8640 * scale, .period = Second};
               }),
        scaled("ranks", "300 ranks",
               [](int scale) {
                   return Workload{.threads = 60 * scale,
                                   .cpus = 16,
                                   .rounds = 100,
                                   .zoneCost = 2 * Millisecond,
                                   .threadsInProcess = 2,
                                   .hasRanks = true,
                                   .stacks = 100'000};
               }),
        scaled("huge", "1,000 M zones", [](int scale) { return plainZones(100 * scale); }),
    };
}

} // namespace dwell::bench
