#include "core/operators/misses/Activity.h"

#include "core/lanes/LaneQueries.h"
#include "core/model/FunctionNames.h"
#include "core/operators/EachSpan.h"
#include "core/operators/Rate.h"
#include "core/operators/stacks/StackCosts.h"

#include <cmath>
#include <utility>

namespace dwell {
namespace {

constexpr std::size_t LongestPath = 3;

std::span<const LaneId> zoneLanesOf(const Snapshot& data, ThreadId thread)
{
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role == Role::Zones)
            return data.lanesOf(track);
    }
    return {};
}

bool startsWith(const CallPath& path, std::span<const FunctionId> start)
{
    return path.size() >= start.size() && std::equal(start.begin(), start.end(), path.begin());
}

} // namespace

void addZoneTimes(const Snapshot& data, ThreadId thread, TimeRange range, ZoneTimes& times)
{
    const std::span<const LaneId> lanes = zoneLanesOf(data, thread);
    bool hasChildren = true;
    for (std::size_t depth = 0; depth < lanes.size() && std::exchange(hasChildren, false); ++depth) {
        const auto addZone = [&](const Event& zone, bool isOpen) {
            const TimeRange part = zone.range().clippedTo(range);
            const bool isWhole = part == zone.range() && !isOpen;
            const Nanos inChildren = isWhole ? zone.childTime
                                     : depth + 1 < lanes.size()
                                         ? std::llround(amountIn(data, lanes[depth + 1], part))
                                         : 0;
            hasChildren = hasChildren || inChildren > 0;
            const Nanos self = part.length() - inChildren;
            if (self <= 0)
                return;
            ZoneTime& time = times[zone.name];
            time.self += self;
            if (self > time.mostSelf)
                time = {time.self, self, thread, depth, part.begin};
        };
        forEachSpan(data, lanes[depth], range, addZone, Reuse::Likely);
    }
}

std::vector<NameId> zonePathOf(const Snapshot& data, const ZoneTime& zone, std::size_t outermost)
{
    std::vector<NameId> names;
    const std::span<const LaneId> lanes = zoneLanesOf(data, zone.thread);
    for (std::size_t depth = std::min(outermost, zone.depth); depth <= zone.depth; ++depth) {
        // The outermost says most about the rest.
        if (!names.empty() && depth + LongestPath <= zone.depth + 1)
            continue;
        const auto addName = [&](const Event& around) {
            if (around.end > zone.inside)
                names.push_back(around.name);
        };
        forEachSpan(data, lanes[depth], {zone.inside, zone.inside + 1}, addName, Reuse::Likely);
    }
    return names;
}

std::vector<NameId> mainZonesIn(const Snapshot& data, ThreadId thread, TimeRange range)
{
    ZoneTimes times;
    addZoneTimes(data, thread, range, times);
    const auto most =
        std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second.self; });
    if (most == times.end() || most->second.self < range.length() / 3)
        return {};
    return zonePathOf(data, most->second, 0);
}

const CallPath& CallPaths::framesOf(StackId stack)
{
    m_frames.clear();
    for (; stack != StackId::Empty; stack = table()[stack].caller) {
        const std::vector<Frame>& frames = table()[table()[stack].site].frames;
        for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
            m_frames.push_back(frame->function);
    }
    std::ranges::reverse(m_frames);
    return m_frames;
}

bool CallPaths::isUsers(FunctionId function)
{
    std::optional<bool>& known = m_isUsers[indexOf(function)];
    if (!known)
        known = isUsersCode(table(), function);
    return *known;
}

const CallPath& CallPaths::of(Value stack)
{
    const auto [entry, isNew] = m_paths.try_emplace(stackIn(table(), stack));
    if (isNew) {
        const CallPath& all = framesOf(entry->first);
        entry->second.reserve(all.size());
        std::ranges::copy_if(all, std::back_inserter(entry->second),
                             [this](FunctionId id) { return isUsers(id); });
        if (entry->second.empty() && !all.empty() && all.back() != FunctionId::Unknown &&
            all.back() != FunctionId::Truncated)
            entry->second = {all.back()};
    }
    return entry->second;
}

CallPath CallPaths::withCallOf(Value stack)
{
    CallPath path = of(stack);
    const CallPath& all = framesOf(stackIn(table(), stack));
    const auto caller = std::find_if(all.rbegin(), all.rend(), [this](FunctionId id) { return isUsers(id); });
    if (caller != all.rend() && caller != all.rbegin())
        path.push_back(*caller.base());
    return path;
}

void CallPaths::addSamples(const Snapshot& data, ThreadId thread, TimeRange range, PathCosts& costs,
                           const std::function<bool(Nanos)>& accepts)
{
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role != Role::Samples || data.track(track).name != NameId::None)
            continue;
        const LaneId lane = data.lanesOf(track).front();
        scan(data, lane, startingIn(data, lane, range), [&](const Slice& slice) {
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                if (accepts && !accepts(slice.events.starts[index]))
                    continue;
                costs.weights[of(slice.events.value(index))] +=
                    double(slice.events.field(WeightField, index));
                ++costs.samples;
            }
        });
    }
}

double weightBelow(const std::map<CallPath, double>& weights, std::span<const FunctionId> path)
{
    double sum = 0;
    for (auto entry = weights.lower_bound({path.begin(), path.end()});
         entry != weights.end() && startsWith(entry->first, path); ++entry)
        sum += entry->second;
    return sum;
}

// Paths are sorted, so whatever holds more than half of the weight also holds its middle.
CallPath majorityPathOf(const std::map<CallPath, double>& weights)
{
    const double half = weightBelow(weights, {}) / 2;
    double passed = 0;
    const auto middle =
        std::ranges::find_if(weights, [&](const auto& entry) { return (passed += entry.second) > half; });
    CallPath path = middle == weights.end() ? CallPath{} : middle->first;
    while (!path.empty() && weightBelow(weights, path) <= half)
        path.pop_back();
    return path;
}

CallPath abridge(const StackTable& table, const CallPath& path, std::optional<std::size_t> first)
{
    CallPath kept{path.begin() +
                      std::ptrdiff_t(first.value_or(path.size() - std::min(path.size(), LongestPath))),
                  path.end()};
    if (kept.size() > 1 && table[kept.front()].name == "main")
        kept.erase(kept.begin());
    if (kept.size() > LongestPath)
        kept.erase(kept.begin() + 1, kept.end() - (LongestPath - 1));
    return kept;
}

Activity activityOf(const Snapshot& data, CallPaths& paths, ThreadId thread, TimeRange range)
{
    PathCosts costs;
    paths.addSamples(data, thread, range, costs);
    return {thread, mainZonesIn(data, thread, range), abridge(paths.table(), majorityPathOf(costs.weights)),
            costs.samples};
}

} // namespace dwell
