#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"
#include "core/base/Time.h"
#include "tests/bench/Bench.h"
#include "tests/support/Programs.h"

#include <filesystem>
#include <sstream>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

namespace dwell::bench {
namespace {

using Words = std::vector<std::string>;

struct Run {
    double seconds = 0;
    double peakMiB = 0;
    std::vector<double> numbers; // that it printed
};

Run measure(Words command)
{
    const std::string output = scratchPath("output");
    std::vector<char*> words;
    for (std::string& word : command)
        words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);

    Run run;
    int status = -1;
    run.seconds = secondsOf([&] {
        if (pid_t child = 0; posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ) == 0)
            ::waitpid(child, &status, 0);
    });
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0)
        throw Error{command.front() + " failed", ""};
    std::istringstream text{readFile(output).value_or("")};
    for (double number = 0; text >> number;)
        run.numbers.push_back(number);
    return run;
}

// Through time(1), because a child of this large process would start with its peak.
Run measureDwell(Words arguments)
{
    const std::string peak = scratchPath("peak");
    arguments.insert(arguments.begin(),
                     {"/usr/bin/time", "-o", peak, "-f", "%M", test::dwellProgram().toStdString()});
    Run run = measure(std::move(arguments));
    run.peakMiB = std::stod(readFile(peak).value_or("")) / 1024;
    return run;
}

Words workload(Words arguments)
{
    arguments.insert(arguments.begin(), test::targetProgram("workload").toStdString());
    return arguments;
}

Run record(const std::string& session, Words command)
{
    command.insert(command.begin(), {"record", "--quiet", "--force", "-o", session, "--"});
    return measureDwell(std::move(command));
}

double summaryFigure(const std::string& session, const char* column)
{
    return test::reportRows(session.c_str(), "summary").first()[column].toDouble();
}

// The medians of a zone's cost and of the floor.
std::pair<double, double> costOf(const Run& run)
{
    std::vector<double> zone;
    std::vector<double> floor;
    for (std::size_t index = 0; index + 3 < run.numbers.size(); index += 2) {
        zone.push_back(run.numbers[index]);
        floor.push_back(run.numbers[index + 1]);
    }
    return {percentile(zone, 50), percentile(floor, 50)};
}

void benchZones()
{
    const std::string session = scratchPath("w1.dwell");
    const auto [idleCost, idleFloor] = costOf(measure(workload({"cost", "200", "zone"})));
    report({"zone with no recorder", "ns", idleCost, "floor", idleFloor, 0.04});
    const auto [cost, floor] = costOf(record(session, workload({"cost", "200", "zone"})));
    report({"zone, CPU in the calling thread", "ns", cost, "floor", floor, 1.10});

    constexpr double Zones = 100e6;
    const Run run = record(session, workload({"w1", "100000000"}));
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

    const Run whole = measureDwell({"report", session, "zones"});
    report({.work = "W1, open and list zone statistics", .unit = "s", .ours = whole.seconds, .atMost = 0.5});
    report({.work = "W1, peak memory for that", .unit = "MiB", .ours = whole.peakMiB, .atMost = 256});
    const auto quarter = Nanos(summaryFigure(session, "duration_ns") / 4);
    const Run half = measureDwell({"report", session, "zones", "--from", std::to_string(quarter) + "ns",
                                   "--to", std::to_string(3 * quarter) + "ns"});
    report({.work = "W1, the same for the middle half", .unit = "s", .ours = half.seconds, .atMost = 1.5});
    std::filesystem::remove(session);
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
        const Run run = record(session, workload(arguments));
        const std::string work = "20 M zones, " + name;
        report({work + ": recorder CPU", "ns", summaryFigure(session, "recorder_cpu_ns") / Zones});
        report({.work = work + ": lost", .ours = summaryFigure(session, "lost_events"), .atMost = 0});
        report({.work = work + ": recorder memory", .unit = "MiB", .ours = run.peakMiB, .atMost = 256});
        report({work + ": statistics", "s", measureDwell({"report", session, "zones"}).seconds});
    }
    const std::string bursty = burstySession(100'000'000);
    report({.work = "100 M bursty zones: statistics",
            .unit = "s",
            .ours = measureDwell({"report", bursty, "zones"}).seconds,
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
    const auto [idleCost, idleFloor] = costOf(measure(workload({"cost", "200", "counter"})));
    report({"metric call with no recorder", "ns", idleCost, "floor", idleFloor, 0.04});
    for (const Call& call : {Call{"counter", "counter call", 0.07},
                             {"queue", "queue call", 0.075},
                             {"throughput", "throughput call", 0.09},
                             {"linear", "histogram call, linear buckets", 0.11},
                             {"exponential", "histogram call, exponential buckets", 0.11},
                             {"log", "histogram call, default buckets", 0.11},
                             {"stamp", "request stamp", 0.7}}) {
        const auto [cost, floor] = costOf(record(session, workload({"cost", "200", call.name})));
        report({call.work, "ns", cost, "floor", floor, call.atMost});
    }
    report({.work = "20 M request stamps: lost", .ours = summaryFigure(session, "lost_events"), .atMost = 0});
    report({"20 M request stamps: recorder CPU", "ns", summaryFigure(session, "recorder_cpu_ns") / 20e6});
    report({"10 M requests: statistics", "s", measureDwell({"report", session, "requests"}).seconds});
}

void benchDropIns()
{
    const std::string session = scratchPath("drop-ins.dwell");
    const auto measureCall = [&](const char* work, const char* call, bool isRecorded,
                                 std::optional<double> atMost) {
        const Words command = workload({"cost", "100", call});
        const auto [cost, floor] = costOf(isRecorded ? record(session, command) : measure(command));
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
[[maybe_unused]] const int shapes = registerBenchmark("shapes", benchShapes);

} // namespace
} // namespace dwell::bench
