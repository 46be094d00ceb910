#include "core/operators/stacks/SampleRuns.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/operators/EachSpan.h"

namespace dwell {
namespace {

struct StackFacts {
    FunctionId function = FunctionId::Unknown;
    bool isMarked = false;
};

std::vector<StackFacts> factsOf(const StackTable& table, std::optional<FunctionId> marked)
{
    std::vector<StackFacts> sites;
    sites.reserve(table.sites.size());
    for (const Site& site : table.sites)
        sites.push_back({site.frames.front().function,
                         marked && std::ranges::count(site.frames, *marked, &Frame::function) > 0});
    std::vector<StackFacts> stacks(table.nodes.size());
    for (std::size_t index = 1; index < stacks.size(); ++index) {
        stacks[index] = sites[indexOf(table.nodes[index].site)];
        stacks[index].isMarked =
            stacks[index].isMarked || stacks[indexOf(table.nodes[index].caller)].isMarked;
    }
    stacks.front().isMarked = marked == FunctionId::Unknown;
    return stacks;
}

class RunMaker {
public:
    RunMaker(std::size_t functionCount, Nanos grain) : m_grain{grain}, m_votes(functionCount) {}

    void add(std::int64_t number, Nanos time, Nanos weight, StackFacts stack)
    {
        // The grid is absolute, so the picture holds still while panning.
        if (m_runs.empty() || time >= m_grainEnd) {
            const Nanos free = m_runs.empty() ? -Forever : m_runs.back().range.end;
            m_runs.push_back({{std::max(time - weight, free), time}});
            m_grainEnd = time - (time % m_grain + m_grain) % m_grain + m_grain;
            m_mostVotes = 0;
        }
        SampleRun& run = m_runs.back();
        Votes& votes = m_votes[indexOf(stack.function)];
        votes = {m_runs.size(), votes.run == m_runs.size() ? votes.count + 1 : 1};
        const bool leads = votes.count > m_mostVotes;
        if (leads) {
            m_mostVotes = votes.count;
            run.function = stack.function;
        }
        if (stack.isMarked || (leads && run.marked == 0))
            run.example = number;
        run.range.end = time;
        run.marked += int(stack.isMarked);
        ++run.count;
    }

    std::vector<SampleRun> take() { return std::move(m_runs); }

private:
    struct Votes {
        std::size_t run = 0;
        std::int64_t count = 0;
    };

    Nanos m_grain;
    Nanos m_grainEnd = 0;
    std::vector<Votes> m_votes; // by function
    std::int64_t m_mostVotes = 0;
    std::vector<SampleRun> m_runs;
};

// A sample stands for CPU time, which does not reach back over the thread's last sleep.
void clipToRunning(const Snapshot& data, ThreadId thread, Nanos grain, std::span<SampleRun> runs)
{
    constexpr Nanos NarrowestInGrains = 4;
    for (SampleRun& run : runs) {
        if (run.range.length() > NarrowestInGrains * grain)
            forEachSpan(
                data, thread, Role::Running, Shape::Spans, {run.range.end - 1, run.range.end},
                [&](const Event& running) { run.range.begin = std::max(run.range.begin, running.start); });
    }
}

} // namespace

SampleRuns findSampleRuns(const Snapshot& data, std::optional<FunctionId> marked,
                          std::span<const LaneId> lanes, TimeRange window, Nanos grain,
                          const std::stop_token& stop)
{
    SampleRuns runs{data.stacks(), marked};
    const StackTable& table = *runs.table;
    const std::vector<StackFacts> facts = factsOf(table, marked);
    for (const LaneId lane : lanes)
        runs.lanes[lane];
    parallelFor(lanes.size(), [&](std::size_t place, std::size_t) {
        const LaneId lane = lanes[place];
        const bool isTime = data.track(data.lane(lane).track).name == NameId::None;
        RunMaker maker{table.functions.size(), std::max<Nanos>(grain, 1)};
        const auto add = [&](const Slice& slice) {
            throwIfStopped(stop);
            for (std::size_t index = slice.first; index < slice.last; ++index)
                maker.add(slice.base + std::int64_t(index), slice.events.starts[index],
                          isTime ? std::clamp<Nanos>(slice.events.field(WeightField, index), 0, Forever) : 0,
                          facts[indexOf(stackIn(table, slice.events.value(index)))]);
        };
        // A sample stands for the time before it, so the next one may reach into the window.
        const auto [first, last] = startingIn(data, lane, window);
        scan(data, lane, {first, last + 1}, add, Reuse::Unlikely);
        runs.lanes.at(lane) = maker.take();
        if (const std::optional<ThreadId> thread = data.track(data.lane(lane).track).thread)
            clipToRunning(data, *thread, grain, runs.lanes.at(lane));
    });
    return runs;
}

} // namespace dwell
