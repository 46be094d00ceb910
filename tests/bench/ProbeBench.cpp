#include "core/base/Time.h"
#include "tests/bench/Bench.h"
#include "tests/bench/Loads.h"

#include <filesystem>

namespace dwell::bench {
namespace {

void benchZones()
{
    const std::string session = scratchPath("w1.dwell");
    const auto [idleCost, idleFloor] = callCostOf(runLoad(workload({"cost", "200", "zone"})));
    report({"zone with no recorder", "ns", idleCost, "floor", idleFloor, 0.04});
    const auto [cost, floor] = callCostOf(recordLoad(session, workload({"cost", "200", "zone"})));
    report({"zone, CPU in the calling thread", "ns", cost, "floor", floor, 1.10});

    constexpr double Zones = 100e6;
    const LoadRun run = recordLoad(session, workload({"w1", "100000000"}));
    const double recorderCost = summaryFigure(session, "recorder_cpu_ns") / Zones;
    report({"zone, CPU of all processes together", "ns", cost + recorderCost, "floor", floor, 2.8});
    report({.work = "W1, 100 M zones, launch to finished file",
            .unit = "M/s",
            .ours = Zones / 1e6 / run.seconds,
            .atLeast = 18});
    report({.work = "W1, zones lost", .ours = summaryFigure(session, "lost_events"), .atMost = 0});
    report({.work = "W1, peak memory of the target",
            .unit = "MiB",
            .ours = run.numbers.back() / 1024,
            .atMost = 64});
    report({.work = "W1, peak memory of the recorder", .unit = "MiB", .ours = run.peakMiB, .atMost = 256});
    report({.work = "W1, file size per zone",
            .unit = "B",
            .ours = double(std::filesystem::file_size(session)) / Zones,
            .atMost = 1});

    const LoadRun whole = timeDwell({"report", session, "zones"});
    report({.work = "W1, open and list zone statistics", .unit = "s", .ours = whole.seconds, .atMost = 0.5});
    report({.work = "W1, peak memory for that", .unit = "MiB", .ours = whole.peakMiB, .atMost = 256});
    const auto quarter = Nanos(summaryFigure(session, "duration_ns") / 4);
    const LoadRun half = timeDwell({"report", session, "zones", "--from", std::to_string(quarter) + "ns",
                                    "--to", std::to_string(3 * quarter) + "ns"});
    report({.work = "W1, the same for the middle half", .unit = "s", .ours = half.seconds, .atMost = 1.5});
    std::filesystem::remove(session);
}

void benchWorstCase()
{
    for (const auto& [name, arguments] : WorstCases) {
        std::vector<double> tails;
        std::vector<double> floors;
        for (int round = 0; round < 3; ++round) {
            const LoadRun run = recordLoad(scratchPath("worst.dwell"), workload(arguments));
            tails.push_back(run.numbers.at(0));
            floors.push_back(run.numbers.at(2));
        }
        report({.work = "p99.99 of a zone, " + name,
                .unit = "ns",
                .ours = percentile(tails, 50),
                .atMost = 1000});
        report({"the same for timing nothing", "ns", percentile(floors, 50)});
    }
}

// At a tenth of the size first, so that growth shows.
void benchRecording()
{
    const std::string session = scratchPath("recording.dwell");
    const auto measure = [&](const std::string& work, double count, const Words& command) {
        const LoadRun run = recordLoad(session, command);
        report({work + ": recorder CPU for each", "ns", summaryFigure(session, "recorder_cpu_ns") / count});
        report({work + ": recorder memory", "MiB", run.peakMiB});
        report({.work = work + ": lost", .ours = summaryFigure(session, "lost_events"), .atMost = 0});
    };
    for (const long keys : {100'000, 1'000'000})
        measure(std::to_string(keys) + " requests in flight", double(3 * keys),
                workload({"flight", std::to_string(keys), std::to_string(3 * keys)}));
    for (const int count : {1000, 10'000})
        measure(std::to_string(count) + " short processes", count,
                {"sh", "-c", "for each in $(seq $0); do /bin/true; done", std::to_string(count)});
    std::vector<double> times(9);
    for (double& time : times)
        time = 1000 * recordLoad(session, {"true"}).seconds;
    report({.work = "dwell record true", .unit = "ms", .ours = percentile(times, 50), .atMost = 30});
}

void benchShapes()
{
    constexpr double Zones = 20e6;
    const std::string session = scratchPath("shape.dwell");
    const std::pair<std::string, Words> shapes[] = {
        {"1,000 threads", {"shape", "1000", "6", "3", "20000000"}},
        {"50,000 names", {"shape", "1", "50000", "3", "20000000"}},
        {"depth 200", {"shape", "1", "6", "200", "20000000"}}};
    for (const auto& [name, arguments] : shapes) {
        const LoadRun run = recordLoad(session, workload(arguments));
        const std::string work = "20 M zones, " + name;
        report({work + ": recorder CPU", "ns", summaryFigure(session, "recorder_cpu_ns") / Zones});
        report({.work = work + ": lost", .ours = summaryFigure(session, "lost_events"), .atMost = 0});
        report({.work = work + ": recorder memory", .unit = "MiB", .ours = run.peakMiB, .atMost = 256});
        report({work + ": statistics", "s", timeDwell({"report", session, "zones"}).seconds});
    }
    const std::string bursty = burstySession(100'000'000);
    report({.work = "100 M bursty zones: statistics",
            .unit = "s",
            .ours = timeDwell({"report", bursty, "zones"}).seconds,
            .atMost = 0.5});
}

void benchMetrics()
{
    struct Call {
        const char* name;
        const char* work;
        double atMost;
    };
    const std::string session = scratchPath("metrics.dwell");
    const auto [idleCost, idleFloor] = callCostOf(runLoad(workload({"cost", "200", "counter"})));
    report({"metric call with no recorder", "ns", idleCost, "floor", idleFloor, 0.04});
    for (const Call& call : {Call{"counter", "counter call", 0.07},
                             {"queue", "queue call", 0.075},
                             {"throughput", "throughput call", 0.09},
                             {"linear", "histogram call, linear buckets", 0.11},
                             {"exponential", "histogram call, exponential buckets", 0.11},
                             {"log", "histogram call, default buckets", 0.11},
                             {"stamp", "request stamp", 0.7}}) {
        const auto [cost, floor] = callCostOf(recordLoad(session, workload({"cost", "200", call.name})));
        report({call.work, "ns", cost, "floor", floor, call.atMost});
    }
    report({.work = "20 M request stamps: lost", .ours = summaryFigure(session, "lost_events"), .atMost = 0});
    report({"20 M request stamps: recorder CPU", "ns", summaryFigure(session, "recorder_cpu_ns") / 20e6});
    report({"10 M requests: statistics", "s", timeDwell({"report", session, "requests"}).seconds});
}

void benchDropIns()
{
    const std::string session = scratchPath("drop-ins.dwell");
    const auto measureCall = [&](const char* work, const char* call, bool isRecorded,
                                 std::optional<double> atMost) {
        const Words command = workload({"cost", "100", call});
        const auto [cost, floor] = callCostOf(isRecorded ? recordLoad(session, command) : runLoad(command));
        report({work, "ns", cost, "floor", floor, atMost});
    };
    measureCall("Tracy zone with no recorder", "tracy", false, 0.04);
    measureCall("Tracy zone", "tracy", true, 1.10);
    measureCall("timer start and stop with no recorder", "timer", false, std::nullopt);
    measureCall("timer start and stop", "timer", true, std::nullopt);
}

[[maybe_unused]] const int dropIns = registerBenchmark("drop-ins", benchDropIns);
[[maybe_unused]] const int metrics = registerBenchmark("metrics", benchMetrics);
[[maybe_unused]] const int zones = registerBenchmark("zones", benchZones);
[[maybe_unused]] const int worstCase = registerBenchmark("worst-case", benchWorstCase);
[[maybe_unused]] const int recording = registerBenchmark("recording", benchRecording);
[[maybe_unused]] const int shapes = registerBenchmark("shapes", benchShapes);

} // namespace
} // namespace dwell::bench
