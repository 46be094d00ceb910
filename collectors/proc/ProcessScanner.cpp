#include "collectors/proc/ProcessScanner.h"

namespace dwell {
namespace {

// The last pid is no proof: it moves before its process can be seen, and some containers fake it.
constexpr Nanos LongestPause = 250 * Millisecond;
constexpr Nanos PausePerCost = 50;

} // namespace

void ProcessScanner::ignoreExisting()
{
    m_strangers = listPids();
}

bool ProcessScanner::isStranger(int pid) const
{
    return std::ranges::binary_search(m_strangers, pid, {}, &TaskEntry::id);
}

bool ProcessScanner::isDue(Nanos now)
{
    if (now < m_scannedAt + m_cost * PausePerCost)
        return false;
    const std::string_view line = m_loadAverage.read();
    const std::string_view lastPid = line.substr(line.rfind(' ') + 1);
    if (lastPid == m_lastPid && now < m_scannedAt + LongestPause)
        return false;
    m_lastPid = lastPid;
    return true;
}

std::vector<ProcessScanner::Found> ProcessScanner::scan(const std::function<bool(int pid)>& isKnown)
{
    m_scannedAt = monotonicNow();
    const Nanos cpuBefore = readClock(CLOCK_THREAD_CPUTIME_ID);
    std::vector<TaskEntry> entries = listPids();
    m_cost = readClock(CLOCK_THREAD_CPUTIME_ID) - cpuBefore;

    std::vector<Found> found;
    std::multimap<int, Found> othersByParent;
    std::erase_if(entries, [&](const TaskEntry& entry) { return isKnown(entry.id); });
    for (const TaskEntry& entry : entries) {
        if (std::ranges::binary_search(m_strangers, entry))
            continue;
        if (const auto stat = readStat(entry.id); stat && isKnown(stat->parentPid))
            found.push_back({entry.id, *stat});
        else if (stat)
            othersByParent.emplace(stat->parentPid, Found{entry.id, *stat});
    }

    std::set<int> foundPids;
    for (std::size_t index = 0; index < found.size(); ++index) {
        const int pid = found[index].pid;
        foundPids.insert(pid);
        while (auto child = othersByParent.extract(pid))
            found.push_back(std::move(child.mapped()));
    }
    std::erase_if(entries, [&](const TaskEntry& entry) { return foundPids.contains(entry.id); });
    m_strangers = std::move(entries);
    return found;
}

} // namespace dwell
