#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Stacks.h"

#include <functional>
#include <unordered_map>

namespace dwell {

// What a thread was doing. Both lists go from the outside in, and are empty where nothing tells.
struct Activity {
    std::optional<ThreadId> thread;
    std::vector<NameId> zones;
    std::vector<FunctionId> functions;
    std::int64_t samples = 0; // that the functions rest on

    bool operator==(const Activity&) const = default;
};

struct ZoneTime {
    Nanos self = 0;
    // The instance with the most of that:
    Nanos mostSelf = 0;
    ThreadId thread{};
    std::size_t depth = 0;
    Nanos inside = 0; // an instant
};

using ZoneTimes = std::map<NameId, ZoneTime>;

// Adds the self times of the thread's zones, clipped to the range.
void addZoneTimes(const Snapshot& data, ThreadId thread, TimeRange range, ZoneTimes& times);
// That zone and the few around it, no further out than `outermost`.
std::vector<NameId> zonePathOf(const Snapshot& data, const ZoneTime& zone, std::size_t outermost);
// Of the innermost zone that the thread spent much of the range in.
std::vector<NameId> mainZonesIn(const Snapshot& data, ThreadId thread, TimeRange range);

// The user's functions on a stack, from the outside in.
using CallPath = std::vector<FunctionId>;

struct PathCosts {
    std::map<CallPath, double> weights;
    std::int64_t samples = 0;
};

// One thread at a time may use it.
class CallPaths {
public:
    explicit CallPaths(std::shared_ptr<const StackTable> table) : m_table{std::move(table)} {}

    const StackTable& table() const { return *m_table; }
    // A stack with none of the user's functions has its innermost.
    const CallPath& of(Value stack);
    // The same, and then the library function that they called.
    CallPath withCallOf(Value stack);
    // Adds the thread's samples for whose time accepts(time) holds.
    void addSamples(const Snapshot& data, ThreadId thread, TimeRange range, PathCosts& costs,
                    const std::function<bool(Nanos)>& accepts = {});

private:
    // It lasts until the next call.
    const CallPath& framesOf(StackId stack);
    bool isUsers(FunctionId function);

    std::shared_ptr<const StackTable> m_table;
    CallPath m_frames;
    std::unordered_map<StackId, CallPath> m_paths;
    std::vector<std::optional<bool>> m_isUsers = std::vector<std::optional<bool>>(m_table->functions.size());
};

// The longest path that more than half of the weight lies on or below.
CallPath majorityPathOf(const std::map<CallPath, double>& weights);
// The weight on or below the path.
double weightBelow(const std::map<CallPath, double>& weights, std::span<const FunctionId> path);
// Up to three functions that stand for the path: the one at `first`, by default near its end, and the last
// two.
CallPath abridge(const StackTable& table, const CallPath& path, std::optional<std::size_t> first = {});

// From the zones and samples in the range.
Activity activityOf(const Snapshot& data, CallPaths& paths, ThreadId thread, TimeRange range);

} // namespace dwell
