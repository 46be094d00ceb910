#include "collectors/recorder/CountingSink.h"

namespace dwell {

template <typename Call>
void CountingSink::passOn(Call call)
{
    try {
        if (!m_isClosed)
            call();
    } catch (const std::exception& error) {
        m_failure = error.what();
        m_isClosed = true;
    }
}

void CountingSink::append(LaneId lane, const Track& track, Events events)
{
    m_probeEvents += track.source == Source::Probe ? std::int64_t(events.size()) : 0;
    passOn([&] { m_sink.append(lane, track, std::move(events)); });
}

void CountingSink::setDeadline(NameId name, const Deadline& deadline)
{
    passOn([&] { m_sink.setDeadline(name, deadline); });
}

// The target keeps the counts of what it has dropped, in the memory that it may have overwritten.
void CountingSink::distrustSpoiledCounts(CatalogChanges& changes)
{
    for (const Gap& gap : changes.gaps) {
        if (basisOf(gap.source) != Basis::Instrumentation && basisOf(gap.source) != Basis::Stacks)
            continue;
        // The agent's readers cut its counts off here, which no real one reaches.
        const bool isAbsurd = gap.source != Source::Probe && gap.lostEvents >= 1'000'000'000;
        if (gap.reason == GapReason::Damaged || isAbsurd)
            m_damaged.insert(gap.source);
    }
    for (Gap& gap : changes.gaps) {
        const bool isTargets = gap.reason == GapReason::BufferFull || gap.reason == GapReason::OverLimit;
        if (isTargets && m_damaged.contains(gap.source))
            gap = {gap.source, gap.thread, gap.range, GapReason::Damaged};
    }
}

void CountingSink::commit(CatalogChanges changes)
{
    distrustSpoiledCounts(changes);
    for (const Gap& gap : changes.gaps) {
        m_lostEvents += gap.lostEvents;
        m_probeEvents += gap.source == Source::Probe ? gap.lostEvents : 0;
    }
    const bool isLast = changes.info.state != SessionState::Recording;
    passOn([&] { m_sink.commit(std::move(changes)); });
    m_isClosed = m_isClosed || isLast;
}

std::int64_t probeEventsIn(const Catalog& catalog)
{
    std::int64_t count = 0;
    for (const Lane& lane : catalog.lanes)
        count += catalog.tracks[indexOf(lane.track)].source == Source::Probe ? lane.total.count : 0;
    for (const Gap& gap : catalog.gaps)
        count += gap.source == Source::Probe ? gap.lostEvents : 0;
    return count;
}

} // namespace dwell
