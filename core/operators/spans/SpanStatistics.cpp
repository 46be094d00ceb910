#include "core/operators/spans/SpanStatistics.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/lanes/Memo.h"
#include "core/operators/Cohorts.h"
#include "core/operators/Rate.h"
#include "core/operators/spans/DurationsByName.h"
#include "core/operators/spans/NameSieve.h"
#include "core/operators/spans/SpanSearch.h"

#include <cmath>
#include <unordered_map>
#include <utility>

namespace dwell {
namespace {

// The selected events below one page of level 1.
struct Block {
    LaneId lane;
    IndexRange indexes;
};

class Gatherer {
public:
    Gatherer(const Snapshot& data, const Selection& selection) : m_data{data}, m_selection{selection} {}

    void gather(const Block& block, DurationsByName& result) const
    {
        if (gatherDigest(block, result))
            return;
        const auto gatherSlice = [&](const Slice& slice) {
            if (!m_selection.picksSpans()) {
                result.addLater(slice.events, slice.first, slice.last);
                return;
            }
            const SpanFilter filter{m_data, m_selection, block.lane, slice};
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                if (filter.accepts(index))
                    result.addLater(slice.events, index, index + 1);
            }
        };
        const Nanos shortest = shortestSelected(m_data, m_selection);
        NameSieve sieve{m_data, m_selection, block.lane, 1};
        for (const IndexRange part : mayLastAtLeast(m_data, block.lane, block.indexes, shortest))
            sieve.scan(part, gatherSlice);
    }

    // Returns the selected parts of the lane that are still to be gathered.
    std::vector<IndexRange> gatherRemains(LaneId lane, DurationsByName& result) const
    {
        const IndexRange indexes = startingIn(m_data, lane, m_selection.rangeOrAll());
        if (needsSingleSpans())
            return {indexes};
        return visitRemains(m_data, lane, indexes, [&](const Cohort& spans) {
            if (holdsDurations(spans) &&
                spans.likeness.name == m_selection.zone.value_or(spans.likeness.name))
                result.add(toEntry(spans));
        });
    }

    // Totals clip to the selection, which matters for at most two spans in a lane.
    void clipEdges(LaneId lane)
    {
        const TimeRange range = m_selection.rangeOrAll();
        if (range.contains(m_data.lane(lane).total.range()))
            return;
        const IndexRange indexes = overlapping(m_data, lane, range);
        if (indexes.first < indexes.last)
            clip(lane, indexes.first);
        if (indexes.first + 1 < indexes.last)
            clip(lane, indexes.last - 1);
    }

    void countUnfinished(LaneId lane)
    {
        Events open;
        for (const Event& event : m_data.openSpansOf(lane))
            open.append(event);
        const SpanFilter filter{m_data, m_selection, lane, {open, 0, open.size(), 0}};
        for (std::size_t index = 0; index < open.size(); ++index) {
            if (filter.accepts(index) && m_selection.rangeOrAll().overlaps(open[index].range()))
                ++entryFor(open.names[index]).unfinished;
        }
    }

    SpanStatistics& entryFor(NameId name)
    {
        return m_entries.try_emplace(name, SpanStatistics{name}).first->second;
    }

    std::vector<SpanStatistics> takeSorted()
    {
        std::vector<SpanStatistics> sorted;
        sorted.reserve(m_entries.size());
        for (auto& [name, entry] : m_entries)
            sorted.push_back(std::move(entry));
        std::ranges::sort(sorted, [this](const SpanStatistics& left, const SpanStatistics& right) {
            return left.totalTime != right.totalTime ? left.totalTime > right.totalTime
                                                     : m_data.name(left.name) < m_data.name(right.name);
        });
        return sorted;
    }

private:
    bool needsSingleSpans() const
    {
        return m_selection.tag || m_selection.durations || m_selection.timeliness;
    }

    bool gatherDigest(const Block& block, DurationsByName& result) const
    {
        const std::int64_t count = block.indexes.last - block.indexes.first;
        const bool isWhole =
            block.indexes.first % DigestSize == 0 &&
            (count == DigestSize || block.indexes.last == m_data.lane(block.lane).total.count);
        // Less than a chunk has no digest.
        if (!isWhole || block.indexes.last < std::int64_t{ChunkSize} || needsSingleSpans())
            return false;
        const std::optional<Digest> digest =
            m_data.store().digest(block.lane, block.indexes.first / DigestSize);
        if (!digest || digest->eventCount != count)
            return false;
        for (const Digest::Entry& entry : digest->entries) {
            if (entry.name == m_selection.zone.value_or(entry.name))
                result.add(entry);
        }
        return true;
    }

    void clip(LaneId lane, std::int64_t index)
    {
        scan(m_data, lane, {index, index + 1}, [&](const Slice& slice) {
            const Event event = slice.events[slice.first];
            const TimeRange part = event.range().clippedTo(m_selection.rangeOrAll());
            if (part == event.range() || !SpanFilter{m_data, m_selection, lane, slice}.accepts(slice.first))
                return;
            const auto lanes = m_data.lanesOf(m_data.lane(lane).track);
            const std::size_t below = std::size_t(m_data.lane(lane).depth) + 1;
            const Nanos childTime =
                below < lanes.size() ? std::llround(amountIn(m_data, lanes[below], part)) : 0;

            const bool wasCounted = part.begin == event.start;
            SpanStatistics& entry = entryFor(event.name);
            entry.totalTime += part.length() - (wasCounted ? event.duration() : 0);
            entry.selfTime += part.length() - childTime - (wasCounted ? event.selfTime() : 0);
        });
    }

    const Snapshot& m_data;
    const Selection& m_selection;
    std::unordered_map<NameId, SpanStatistics> m_entries;
};

std::vector<SpanStatistics> gatherStatistics(const Snapshot& data, const Selection& selection, Role role,
                                             const std::stop_token& stop)
{
    Gatherer gatherer{data, selection};
    std::vector<DurationsByName> partial(workerCount());
    std::vector<Block> blocks;
    for (const TrackId track : selectedTracks(data, selection, role)) {
        throwIfStopped(stop);
        for (const LaneId lane : data.lanesOf(track)) {
            for (const IndexRange indexes : gatherer.gatherRemains(lane, partial.front())) {
                for (std::int64_t first = indexes.first; first < indexes.last;
                     first = blocks.back().indexes.last)
                    blocks.push_back(
                        {lane, {first, std::min(indexes.last, (first / DigestSize + 1) * DigestSize)}});
            }
            gatherer.clipEdges(lane);
            gatherer.countUnfinished(lane);
        }
    }

    parallelFor(blocks.size(), [&](std::size_t index, std::size_t worker) {
        throwIfStopped(stop);
        gatherer.gather(blocks[index], partial[worker]);
    });
    for (std::size_t worker = 1; worker < partial.size(); ++worker)
        partial.front().add(std::move(partial[worker]));

    const std::span<DurationsByName::Entry> gathered = partial.front().entries();
    std::vector<SpanStatistics*> entries;
    for (const DurationsByName::Entry& each : gathered)
        entries.push_back(&gatherer.entryFor(each.name));
    parallelFor(gathered.size(), [&](std::size_t index, std::size_t) {
        throwIfStopped(stop);
        SpanStatistics& entry = *entries[index];
        entry.distribution = Distribution{std::exchange(gathered[index].durations, {}).sorted()};
        entry.selfTime += gathered[index].selfTime;
        for (const auto [duration, count] : entry.distribution.durations())
            entry.totalTime += duration * count;
    });
    return gatherer.takeSorted();
}

} // namespace

std::vector<SpanStatistics> spanStatistics(const Snapshot& data, const Selection& selection, Role role,
                                           std::stop_token stop)
{
    return recall(
        data, narrowingOf(selection), std::int64_t(role), stop,
        [&](const Snapshot& own) { return gatherStatistics(own, selection, role, stop); },
        bytesWithDistributions<SpanStatistics>);
}

} // namespace dwell
