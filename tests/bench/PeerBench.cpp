// Tracy and AIR are not packaged, so these need a copy that was built elsewhere; see docs/performance.md.
#include "tests/bench/Bench.h"
#include "tests/bench/Loads.h"
#include "tests/support/Programs.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>

namespace dwell::bench {
namespace {

const std::string PeerSources = DWELL_SOURCE_DIR "/tests/bench/peers/";

std::optional<std::string> peerFolder(const char* variable)
{
    const char* folder = std::getenv(variable);
    if (folder == nullptr)
        fmt::print("Set {} to the folder of a built copy to measure beside it.\n", variable);
    return folder != nullptr ? std::optional<std::string>{folder} : std::nullopt;
}

std::string compileLoad(const std::string& name, const Words& flags)
{
    Words command{"c++", "-std=c++17", "-O2", "-w", "-o", scratchPath(name), PeerSources + name + ".cpp"};
    command.insert(command.end(), flags.begin(), flags.end());
    runLoad(command);
    return scratchPath(name);
}

Words joined(Words first, const Words& rest)
{
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
}

// Tracy's client listens on every interface and broadcasts, so it gets a network with only loopback. The
// last five numbers are the user and system seconds of the program and of the capture, and the capture's peak
// KiB.
LoadRun captureWithTracy(const std::string& folder, const Words& command)
{
    constexpr const char* Script = R"(
        ip link set lo up || exit
        capture=$0 file=$1
        shift
        /usr/bin/time -o "$file.usage" -f '%U %S %M' "$capture" -f -a 127.0.0.1 -o "$file" >/dev/null &
        TRACY_ONLY_LOCALHOST=1 TRACY_ONLY_IPV4=1 TRACY_NO_SYS_TRACE=1 TRACY_NO_EXIT=1 \
            /usr/bin/time -o "$file.own" -f '%U %S' "$@" || kill $!
        wait $! && cat "$file.own" "$file.usage")";
    return runLoad(joined(
        {"unshare", "-rn", "sh", "-c", Script, folder + "/bin/tracy-capture", scratchPath("peer.tracy")},
        command));
}

void compareOnW1(const std::string& folder, const std::string& theirs, const std::string& ours)
{
    constexpr double Zones = 100e6;
    const std::string session = scratchPath("peer.dwell");
    const LoadRun peer = captureWithTracy(folder, {theirs, "w1", "100000000"});
    const LoadRun own = recordLoad(session, {ours, "w1", "100000000"});
    report({"W1, launch to finished file", "s", own.seconds, "Tracy", peer.seconds, 0.5});
    report({"W1, peak memory of the target", "MiB", own.numbers.at(2) / 1024, "Tracy",
            peer.numbers.at(2) / 1024, 0.5});
    report({"W1, peak memory of the recorder", "MiB", own.peakMiB, "Tracy", peer.numbers.back() / 1024, 0.5});
    const auto bytesEach = [&](const std::string& path) {
        return double(std::filesystem::file_size(path)) / Zones;
    };
    report(
        {"W1, file size per zone", "B", bytesEach(session), "Tracy", bytesEach(scratchPath("peer.tracy"))});

    const LoadRun peerTable = timeLoad({folder + "/bin/tracy-csvexport", scratchPath("peer.tracy")});
    const LoadRun ownTable = timeDwell({"report", session, "zones"});
    report({"W1, open and list zone statistics", "s", ownTable.seconds, "Tracy", peerTable.seconds, 0.5});
    report({"W1, peak memory for that", "MiB", ownTable.peakMiB, "Tracy", peerTable.peakMiB, 0.5});
}

void benchTracy()
{
    const std::optional<std::string> folder = peerFolder("DWELL_BENCH_TRACY");
    if (!folder)
        return;
    const std::string theirs =
        compileLoad("tracy", {"-DTRACY_ENABLE", "-I" + *folder + "/include",
                              "-I" + *folder + "/include/tracy", "-L" + *folder + "/lib", "-lTracyClient"});
    const std::string ours = test::targetProgram("peer-tracy").toStdString();
    const std::string session = scratchPath("peer.dwell");

    // What a zone costs in all is what the processes used beyond the floor's loop, which is the same for
    // both.
    constexpr double Calls = 20e6;
    const Words cost{"cost", "200"};
    LoadRun peer = captureWithTracy(*folder, joined({theirs}, cost));
    const auto last = peer.numbers.rbegin();
    const double peerSeconds = last[1] + last[2] + last[3] + last[4];
    peer.numbers.resize(peer.numbers.size() - 5);
    const auto [peerCost, peerFloor] = callCostOf(peer);
    const double ownCost = callCostOf(recordLoad(session, joined({ours}, cost))).first;
    report({"zone, CPU in the calling thread", "ns", ownCost, "Tracy", peerCost});
    report({"zone, CPU of all processes together", "ns",
            ownCost + summaryFigure(session, "recorder_cpu_ns") / Calls, "Tracy",
            peerSeconds * 1e9 / Calls - peerFloor, 0.5});
    for (const auto& [name, arguments] : WorstCases)
        report({"p99.99 of a zone, " + name, "ns",
                recordLoad(session, joined({ours}, arguments)).numbers.at(0), "Tracy",
                captureWithTracy(*folder, joined({theirs}, arguments)).numbers.at(0)});
    compareOnW1(*folder, theirs, ours);
}

void benchAir()
{
    const std::optional<std::string> folder = peerFolder("DWELL_BENCH_AIR");
    if (!folder)
        return;
    const std::string theirs =
        compileLoad("air", {"-DAIR_CFG=" + PeerSources + "air.cfg", "-fconstexpr-ops-limit=123456789",
                            "-I" + *folder, "-I" + *folder + "/src/api", *folder + "/build/src/libair.a"});
    const std::string ours = test::targetProgram("peer-air").toStdString();
    constexpr std::size_t Rounds = 40;
    constexpr std::array Calls{"counter", "queue", "throughput", "linear histogram", "exponential histogram"};
    std::array<std::vector<double>, Calls.size()> peer;
    auto own = peer;
    const auto add = [](auto& costs, const LoadRun& run) {
        for (std::size_t round = 0; round < costs.size() * Rounds; ++round)
            costs[round / Rounds].push_back(run.numbers.at(2 * round));
    };
    for (int turn = 0; turn < 3; ++turn) {
        add(peer, runLoad({theirs, std::to_string(Rounds)}));
        add(own, recordLoad(scratchPath("peer.dwell"), {ours, std::to_string(Rounds)}));
    }
    for (std::size_t call = 0; call < Calls.size(); ++call)
        report({std::string{Calls[call]} + " call, in AIR's words", "ns", percentile(own[call], 50), "AIR",
                percentile(peer[call], 50), 0.5});
}

[[maybe_unused]] const int registeredTracy = registerBenchmark("tracy", benchTracy);
[[maybe_unused]] const int registeredAir = registerBenchmark("air", benchAir);

} // namespace
} // namespace dwell::bench
