#include "tests/bench/Bench.h"

#include "core/base/Time.h"

#include <fmt/core.h>

#include <QTemporaryDir>

#include <map>

namespace dwell::bench {
namespace {

std::map<std::string, void (*)()>& benchmarks()
{
    static std::map<std::string, void (*)()> all;
    return all;
}

} // namespace

int registerBenchmark(const char* name, void (*run)()) noexcept
{
    benchmarks()[name] = run;
    return 0;
}

int runBenchmarks(const std::vector<std::string>& names)
{
    for (const std::string& name : names) {
        if (benchmarks().contains(name))
            continue;
        fmt::print(stderr, "There is no benchmark named '{}'. There are:\n", name);
        for (const auto& [known, run] : benchmarks())
            fmt::print(stderr, "  {}\n", known);
        return 2;
    }
    fmt::print("{:<52} {:>14} {:>26} {:>7}  {}\n", "Work", "Ours", "Reference", "Ratio", "Target");
    for (const auto& [name, run] : benchmarks()) {
        const bool isOptional = name.starts_with("huge");
        if (names.empty() ? !isOptional : std::ranges::find(names, name) != names.end())
            run();
    }
    return 0;
}

void report(const Result& result)
{
    const double judged = result.ours / result.reference.value_or(1);
    const auto quantity = [&](double value) { return fmt::format("{:.4g} {}", value, result.unit); };
    std::string target;
    if (const std::optional<double> bound = result.atMost ? result.atMost : result.atLeast) {
        const bool isMet = result.atMost ? judged <= *bound : judged >= *bound;
        target = fmt::format("{} {}: {}", result.atMost ? "<=" : ">=",
                             result.reference ? fmt::format("{:g}x", *bound) : quantity(*bound),
                             isMet ? "met" : "MISSED");
    }
    fmt::print("{:<52} {:>14} {:>26} {:>7}  {}\n", result.work, quantity(result.ours),
               result.reference ? result.referenceName + " " + quantity(*result.reference) : "",
               result.reference ? fmt::format("{:.3f}", judged) : "", target);
    std::fflush(stdout);
}

std::string scratchPath(const std::string& name)
{
    static const QTemporaryDir folder;
    return folder.path().toStdString() + "/" + name;
}

double secondsOf(const std::function<void()>& work)
{
    const Nanos start = monotonicNow();
    work();
    return double(monotonicNow() - start) / Second;
}

double percentile(std::vector<double> values, int percent)
{
    std::ranges::sort(values);
    return values.at(std::max<std::size_t>((values.size() * std::size_t(percent) + 99) / 100, 1) - 1);
}

} // namespace dwell::bench
