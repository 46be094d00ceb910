#include "core/operators/series/RunningFrequency.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/operators/EachSpan.h"
#include "core/operators/Ranges.h"
#include "core/operators/series/FrequencyProfile.h"
#include "core/operators/spans/SpanWindows.h"

namespace dwell {
namespace {

class ThreadTally {
public:
    ThreadTally(const Snapshot& data, ThreadId thread, const std::map<int, TrackId>& frequencies,
                const std::stop_token& stop)
        : m_data{data}, m_thread{thread}, m_frequencies{frequencies}, m_stop{stop}
    {
    }

    // The ranges must be in order and disjoint.
    void add(std::span<const TimeRange> ranges)
    {
        const auto addRun = [&](const Event& run) {
            throwIfStopped(m_stop);
            for (auto range = std::ranges::upper_bound(ranges, run.start, {}, &TimeRange::end);
                 range != ranges.end() && range->begin < run.end; ++range)
                add(run.value >= 0 && run.value < MostCpus ? int(run.value) : -1,
                    range->clippedTo(run.range()));
        };
        for (const TrackId id : m_data.tracksOf(m_thread)) {
            const Track& track = m_data.track(id);
            if (track.role == Role::Running && track.shape == Shape::Spans && !ranges.empty())
                forEachSpan(m_data, id, {ranges.front().begin, ranges.back().end}, addRun);
        }
    }

    std::map<int, LevelTimes> take()
    {
        for (auto& [cpu, tally] : m_tallies)
            m_times[cpu] = tally.take();
        return std::move(m_times);
    }

private:
    void add(int cpu, TimeRange range)
    {
        if (const auto tally = m_tallies.find(cpu); tally != m_tallies.end())
            tally->second.add(range);
        else if (const auto track = m_frequencies.find(cpu); track != m_frequencies.end())
            m_tallies.try_emplace(cpu, m_data, track->second).first->second.add(range);
        else
            m_times[cpu].unknown += range.length();
    }

    const Snapshot& m_data;
    ThreadId m_thread;
    const std::map<int, TrackId>& m_frequencies;
    const std::stop_token& m_stop;
    std::map<int, ResidencyTally> m_tallies;
    std::map<int, LevelTimes> m_times;
};

} // namespace

void forEachRunningFrequency(const Snapshot& data, const Selection& selection, const std::stop_token& stop,
                             const RunningFrequencyVisitor& visit)
{
    const std::map<int, TrackId> frequencies = tracksByCpu(data, Role::Frequency);
    const TimeRange range = windowOf(data, selection);
    parallelFor(data.catalog().threads.size(), [&](std::size_t index, std::size_t) {
        const auto thread = ThreadId(index);
        if (!selection.includes(thread))
            return;
        ThreadTally tally{data, thread, frequencies, stop};
        const auto addWindow = [&](TimeRange window, std::span<const TimeRange> stretches) {
            std::vector<TimeRange> inside;
            for (const TimeRange stretch : stretches)
                inside.push_back(stretch.clippedTo(window));
            tally.add(unite(std::move(inside)));
        };
        if (selection.picksSpans())
            forEachSpanWindow(data, selection, thread, range, stop, addWindow);
        else
            tally.add({&range, 1});
        if (const std::map<int, LevelTimes> byCpu = tally.take(); !byCpu.empty())
            visit(thread, byCpu);
    });
}

} // namespace dwell
