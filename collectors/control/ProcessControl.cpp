#include "collectors/control/ProcessControl.h"

#include "collectors/arena/ArenaSettings.h"
#include "collectors/probe/src/registry.h"
#include "collectors/proc/ProcFiles.h"
#include "core/base/Error.h"

#include <fmt/core.h>

#include <filesystem>
#include <span>
#include <thread>

namespace dwell {
namespace {

constexpr std::int64_t LargestRatio = 1'000'000;
constexpr std::uint8_t AllOff = DWELL_ZONE_OFF | DWELL_NODE_OFF | DWELL_MARKS_OFF;

// The kernel shows a process's descriptors only to those who could debug it.
void checkAccess(int pid)
{
    const auto stat = pid > 0 ? readStat(pid) : std::nullopt;
    if (!stat || stat->isZombie())
        throw Error{fmt::format("there is no process {}", pid), "check the id with ps; it may have exited"};
    if (::access(procPath(pid, "fd").c_str(), R_OK) != 0 ||
        (::access(procPath(pid, "exe").c_str(), F_OK) != 0 && errno == EACCES))
        throw Error{
            fmt::format("permission denied: process {} belongs to another user, or is protected", pid),
            "run dwell as that user, or with sudo"};
}

std::vector<int> familyOf(int pid)
{
    std::multimap<int, int> children;
    for (const TaskEntry& entry : listPids()) {
        // A recorder may hold the memory of processes that are none of its descendants.
        if (const auto stat = readStat(entry.id); stat && stat->name != "dwell")
            children.emplace(stat->parentPid, entry.id);
    }
    std::vector<int> family{pid};
    for (std::size_t next = 0; next < family.size(); ++next) {
        while (const auto child = children.extract(family[next]))
            family.push_back(child.mapped());
    }
    return family;
}

// Several names can have one spelling.
std::vector<std::uint32_t> namesSpelt(const Arena& arena, const std::string& spelling)
{
    std::vector<std::uint32_t> names;
    for (std::uint32_t name = 1, limit = nameLimitOf(arena); name < limit;
         name += std::uint32_t(arena.name(name).value_or("").size()) / DWELL_NAME_UNIT + 1) {
        if (spellingOf(arena, name) == spelling)
            names.push_back(name);
    }
    return names;
}

std::span<dwell_node> nodesOf(const Arena& arena)
{
    return {arena.header().nodes, std::min<std::size_t>(load(arena.header().nodes_used), DWELL_NODE_COUNT)};
}

// Calls visit(group, name) for each node that has a group.
template <typename Visit>
void forEachMember(const Arena& arena, Visit visit)
{
    for (const dwell_node& node : nodesOf(arena)) {
        const std::uint32_t name = load(node.name);
        if (const std::string group = spellingOf(arena, load(node.group));
            load(node.definition) == DWELL_DEFINED && !group.empty() && arena.name(name))
            visit(group, name);
    }
}

std::uint8_t switchFor(const ControlTarget& target)
{
    if (target.scope == ControlTarget::Everything)
        return AllOff;
    return target.scope == ControlTarget::Zone ? DWELL_ZONE_OFF : DWELL_NODE_OFF;
}

void log(const Arena& arena, dwell_verb verb, std::uint32_t name, std::uint32_t value)
{
    dwell_log_command(&arena.header(), verb, name, value, dwell_read_clock());
}

void sample(const Arena& arena, std::uint32_t name, std::uint32_t ratio)
{
    dwell_arena& header = arena.header();
    const std::uint32_t place = name != 0 ? dwell_add_node(&header, name) : 0;
    if (name != 0 && place == 0)
        throw Error{fmt::format("the probe holds settings for only {} nodes", int{DWELL_NODE_COUNT}),
                    "set the ratio for all of them"};
    store(name != 0 ? header.nodes[place - 1].sampling : header.sampling, ratio);
    log(arena, DWELL_VERB_SAMPLE, name, ratio);
    dwell_set_switch(&header, name, DWELL_NODE_SAMPLED, ratio > 1 ? 1 : 0);
}

bool waitUntilRead(const Arena& arena)
{
    const std::uint32_t given = load(arena.header().commands_given);
    for (const Nanos deadline = monotonicNow() + 2 * Second; monotonicNow() < deadline;) {
        if (std::int32_t(load(arena.header().commands_read) - given) >= 0)
            return true;
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return false;
}

} // namespace

ProcessControl::ProcessControl(int pid) : m_pid{pid}
{
    checkAccess(pid);
    std::set<std::uint64_t> inodes;
    for (const int member : familyOf(pid)) {
        for (const Arena::Location& location : Arena::findIn(member)) {
            if (auto arena = inodes.insert(location.inode).second ? Arena::visit(location, member) : nullptr)
                m_arenas.push_back(std::move(arena));
        }
    }
    if (m_arenas.empty())
        throw Error{fmt::format("process {} has no Dwell probe", pid),
                    "build it with 'pkg-config --cflags --libs dwell', or use 'dwell record --pid'"};
}

ProcessControl::~ProcessControl() = default;

template <typename Act>
std::string ProcessControl::forEachName(const ControlTarget& target, Act act)
{
    bool isKnown = false;
    for (const auto& arena : m_arenas) {
        std::vector<std::uint32_t> names;
        if (target.scope == ControlTarget::Group) {
            forEachMember(*arena, [&](const std::string& group, std::uint32_t name) {
                if (group == target.name)
                    names.push_back(name);
            });
        } else if (target.scope == ControlTarget::Everything || target.name.empty()) {
            names = {0};
        } else {
            names = namesSpelt(*arena, target.name);
        }
        isKnown = isKnown || !names.empty();
        if (names.empty() && target.scope != ControlTarget::Group)
            names = {dwell_intern(&arena->header(), target.name.data(), target.name.size())};
        for (const std::uint32_t name : names) {
            if (name >= DWELL_NO_ROOM_FOR_NAME)
                throw Error{fmt::format("the probe in process {} has no room for another name", m_pid),
                            "name something that it has used"};
            act(*arena, name);
        }
    }
    if (!isKnown && target.scope == ControlTarget::Group) {
        std::string known;
        for (const auto& [group, nodes] : groups())
            known += (known.empty() ? "choose one of " : ", ") + group;
        throw Error{fmt::format("process {} has no {}", m_pid, describe(target)),
                    known.empty() ? "it defines no groups, so name a node" : known};
    }
    return isKnown ? ""
                   : fmt::format(
                         "Process {} has not been seen to use the name '{}' yet; this holds once it does.",
                         m_pid, target.name);
}

std::string ProcessControl::setOn(const ControlTarget& target, bool isOn)
{
    std::string remark = forEachName(target, [&](const Arena& arena, std::uint32_t name) {
        dwell_set_switch(&arena.header(), name, switchFor(target), isOn ? 0 : 1);
    });
    if (!isOn || !remark.empty())
        return remark;
    const ControlState now = state();
    if (now.isOff(target))
        return "It stays silent until everything is switched on again.";
    return target.scope == ControlTarget::Everything && !now.off.empty()
               ? "Nodes and zones that are switched off by name stay off."
               : "";
}

void ProcessControl::setAllOn()
{
    for (const auto& arena : m_arenas) {
        for (std::uint32_t name = nameLimitOf(*arena); name-- > 0;) {
            if ((load(arena->header().switches[name]) & AllOff) != 0)
                dwell_set_switch(&arena->header(), name, AllOff, 0);
        }
    }
}

std::string ProcessControl::reset(const ControlTarget& target)
{
    std::string remark = forEachName(target, [&](const Arena& arena, std::uint32_t name) {
        log(arena, DWELL_VERB_RESET, name, switchFor(target));
    });
    if (!recorder())
        return "Nothing is recording or watching the process, so it has no totals.";
    for (const auto& arena : m_arenas) {
        if (arena->isRecordedByAnother() && !waitUntilRead(*arena))
            return "The recorder is busy or stopped; totals will count from when it goes on.";
    }
    return remark;
}

void ProcessControl::setPeriod(Nanos period)
{
    checkPeriod(period);
    const auto milliseconds = std::uint32_t(period / Millisecond);
    for (const auto& arena : m_arenas) {
        store(arena->header().period_ms, milliseconds);
        log(*arena, DWELL_VERB_PERIOD, 0, milliseconds);
    }
}

std::string ProcessControl::setSampling(const ControlTarget& target, std::int64_t ratio)
{
    if (ratio < 1 || ratio > LargestRatio)
        throw Error{fmt::format("the sampling ratio cannot be {}", ratio),
                    fmt::format("choose from 1, which keeps every call, to {}", LargestRatio)};
    if (target.scope == ControlTarget::Zone)
        throw Error{"zones cannot be sampled", "name a queue's node or its group"};
    return forEachName(target, [&](const Arena& arena, std::uint32_t name) {
        sample(arena, name, std::uint32_t(ratio));
        for (const dwell_node& node : name == 0 ? nodesOf(arena) : std::span<dwell_node>{}) {
            if (const std::uint32_t own = load(node.name); load(node.sampling) != 0 && arena.name(own))
                sample(arena, own, 0);
        }
    });
}

ControlState ProcessControl::state() const
{
    ControlState state = settingsOf(*m_arenas.front());
    for (const auto& arena : std::span{m_arenas}.subspan(1)) {
        ControlState other = settingsOf(*arena);
        state.off.merge(other.off);
        state.sampling.merge(other.sampling);
    }
    return state;
}

std::map<std::string, std::set<std::string>> ProcessControl::groups() const
{
    std::map<std::string, std::set<std::string>> groups;
    for (const auto& arena : m_arenas) {
        forEachMember(*arena, [&](const std::string& group, std::uint32_t name) {
            groups[group].insert(spellingOf(*arena, name));
        });
    }
    return groups;
}

std::optional<int> ProcessControl::recorder() const
{
    for (const auto& arena : m_arenas) {
        if (arena->isRecordedByAnother())
            return load(arena->header().recorder_pid);
    }
    return std::nullopt;
}

std::string sessionOfRecorder(int recorderPid)
{
    // It has the session's write-ahead log open, under the name that it has now.
    constexpr std::string_view Suffix = "-wal";
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator{procPath(recorderPid, "fd"), error}) {
        if (const std::string path = std::filesystem::read_symlink(entry, error); path.ends_with(Suffix))
            return path.substr(0, path.size() - Suffix.size());
    }
    throw Error{
        fmt::format("process {} is recording it, to a session that cannot be seen from here", recorderPid),
        "watch that session by its name, or stop that recording"};
}

} // namespace dwell
