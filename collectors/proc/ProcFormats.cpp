#include "collectors/proc/ProcFormats.h"

#include "core/base/Text.h"

#include <array>
#include <charconv>

#include <unistd.h>

namespace dwell {
namespace {

constexpr std::int64_t ExitingFlag = 0x4;           // PF_EXITING
constexpr std::int64_t KernelThreadFlag = 0x200000; // PF_KTHREAD

Nanos fromTicks(std::int64_t ticks)
{
    static const Nanos tick = Second / ::sysconf(_SC_CLK_TCK);
    return ticks * tick;
}

std::string_view takeUntil(std::string_view& text, char separator)
{
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

std::string_view skipBlanks(std::string_view text)
{
    while (!text.empty() && (text.front() == ' ' || text.front() == '\t'))
        text.remove_prefix(1);
    return text;
}

} // namespace

std::optional<std::int64_t> takeNumber(std::string_view& text)
{
    text = skipBlanks(text);
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(std::size_t(end - text.data()));
    return error == std::errc{} ? std::optional{number} : std::nullopt;
}

std::optional<TaskStat> parseStat(std::string_view text)
{
    // A thread may name itself "a) b", so the fields begin after the last ')'.
    const std::size_t open = text.find('(');
    const std::size_t close = text.rfind(')');
    if (close == std::string_view::npos || open > close || text.size() < close + 4)
        return std::nullopt;
    TaskStat stat{.name = std::string{text.substr(open + 1, close - open - 1)}, .state = text[close + 2]};
    text.remove_prefix(close + 3);

    std::array<std::int64_t, 40> field{}; // numbered as in proc(5); some that we skip do not fit
    for (std::size_t index = 4; index < field.size(); ++index) {
        if (text.size() < 2)
            return std::nullopt;
        field[index] = takeNumber(text).value_or(0);
    }
    static const std::int64_t pageSize = ::sysconf(_SC_PAGESIZE);
    stat.parentPid = int(field[4]);
    stat.isExiting = (field[9] & ExitingFlag) != 0;
    stat.isKernelThread = (field[9] & KernelThreadFlag) != 0;
    stat.minorFaults = field[10];
    stat.majorFaults = field[12];
    stat.cpuTime = fromTicks(field[14] + field[15]);
    stat.childrenCpuTime = fromTicks(field[16] + field[17]);
    stat.threadCount = int(field[20]);
    stat.startSinceBoot = fromTicks(field[22]);
    stat.residentBytes = field[24] * pageSize;
    stat.lastCpu = int(field[39]);
    return stat;
}

std::optional<SchedStat> parseSchedStat(std::string_view text)
{
    const auto running = takeNumber(text);
    const auto runnable = takeNumber(text);
    const auto timeSlices = takeNumber(text);
    if (!running || !runnable || !timeSlices)
        return std::nullopt;
    return SchedStat{{*running, *runnable}, *timeSlices};
}

std::optional<std::string_view> findField(std::string_view text, std::string_view key)
{
    while (!text.empty()) {
        const std::string_view line = takeUntil(text, '\n');
        if (!line.starts_with(key))
            continue;
        if (const std::string_view rest = skipBlanks(line.substr(key.size())); rest.starts_with(':'))
            return skipBlanks(rest.substr(1));
    }
    return std::nullopt;
}

std::optional<std::int64_t> findNumber(std::string_view text, std::string_view key)
{
    auto field = findField(text, key);
    return field ? takeNumber(*field) : std::nullopt;
}

std::vector<CpuTimes> parseCpuTimes(std::string_view text)
{
    std::vector<CpuTimes> cpus;
    while (text.starts_with("cpu")) {
        std::string_view line = takeUntil(text, '\n').substr(3);
        if (line.starts_with(' '))
            continue;
        std::array<std::int64_t, 9> field{};
        for (std::int64_t& number : field)
            number = takeNumber(line).value_or(0);
        const auto [cpu, user, nice, system, idle, ioWait, irq, softIrq, steal] = field;
        cpus.push_back({int(cpu), fromTicks(idle + ioWait), fromTicks(steal)});
    }
    return cpus;
}

std::string parseCommandLine(std::string_view bytes)
{
    // A server that sets its title pads it with zeros.
    while (bytes.ends_with('\0'))
        bytes.remove_suffix(1);
    std::vector<std::string> words;
    while (!bytes.empty())
        words.emplace_back(takeUntil(bytes, '\0'));
    return words.size() == 1 ? words.front() : toShellWords(words);
}

} // namespace dwell
