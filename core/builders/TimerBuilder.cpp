#include "core/builders/TimerBuilder.h"

namespace dwell {

void LooseTimers::keepRunning(ThreadId thread, const Timing& timing, std::optional<int> depth)
{
    if (takeEnd(thread, timing.id))
        return;
    if (m_running.size() < MostWaiting)
        m_running[keyOf(thread, timing.id)] = {thread, timing.event, depth};
    else
        lose(thread, {timing.event.start, timing.event.start});
}

void LooseTimers::noteEnd(ThreadId thread, std::uint64_t id)
{
    if (m_running.erase(keyOf(thread, id)) > 0)
        return;
    // Only ends whose start was lost stay for long.
    if (m_ended.size() == MostWaiting)
        m_ended.clear();
    m_ended.insert(keyOf(thread, id));
}

bool LooseTimers::takeEnd(ThreadId thread, std::uint64_t id)
{
    return m_ended.erase(keyOf(thread, id)) > 0;
}

// The one that came free last, which leaves the others to measurements that began earlier.
std::optional<TrackId> LooseTimers::freeTrack(ThreadId thread, TimeRange range)
{
    std::multimap<Nanos, TrackId>& tracks = m_tracks[thread];
    if (const auto later = tracks.upper_bound(range.begin); later != tracks.begin()) {
        auto node = tracks.extract(std::prev(later));
        node.key() = range.end;
        return tracks.insert(std::move(node))->second;
    }
    if (tracks.size() < MostTracksOfAThread)
        return tracks.emplace(range.end, m_builder.addTrack({.role = Role::Zones, .thread = thread}))->second;
    lose(thread, range);
    return std::nullopt;
}

void LooseTimers::addZone(ThreadId thread, const Event& event)
{
    if (const std::optional<TrackId> track = freeTrack(thread, event.range()))
        m_builder.lane(*track).append(event);
}

void LooseTimers::lose(ThreadId thread, TimeRange range)
{
    Gap& gap =
        m_gaps.try_emplace(thread, Gap{Source::Probe, thread, range, GapReason::OverLimit}).first->second;
    gap.range = {std::min(gap.range.begin, range.begin), std::max(gap.range.end, range.end)};
    ++gap.lostEvents;
}

void LooseTimers::finish(std::map<ThreadId, ZoneBuilder>& zones, Nanos end)
{
    for (auto& [key, running] : std::exchange(m_running, {})) {
        Event& event = running.event;
        event.end = std::max(event.start,
                             std::min({event.end, end, m_builder.thread(running.thread).end.value_or(end)}));
        const auto home = zones.find(running.thread);
        if (running.depth && home != zones.end() && home->second.addUnfinished(*running.depth, event))
            home->second.setOpen({});
        else if (const std::optional<TrackId> track = freeTrack(running.thread, {event.start, Forever}))
            m_builder.setOpenSpans(*track, {{.event = event}});
    }
    for (const auto& [thread, gap] : std::exchange(m_gaps, {}))
        m_builder.addGap(gap);
}

void TimerNest::remove(ZoneBuilder& zones, std::size_t place)
{
    zones.dissolve(depthAt(place));
    m_open.erase(m_open.begin() + std::ptrdiff_t(place));
}

void TimerNest::evictLast(ZoneBuilder& zones)
{
    m_loose.keepRunning(m_thread, m_open.back());
    remove(zones, m_open.size() - 1);
}

int TimerNest::endZone(ZoneBuilder& zones, int zoneDepth)
{
    while (!m_open.empty() && m_open.back().zoneDepth > zoneDepth)
        evictLast(zones);
    return zoneDepth + int(m_open.size());
}

void TimerNest::start(ZoneBuilder& zones, const Timing& timing)
{
    endZone(zones, timing.zoneDepth);
    if (m_open.size() == MostNested)
        m_loose.keepRunning(m_thread, timing);
    else if (!m_loose.takeEnd(m_thread, timing.id))
        m_open.push_back(timing);
}

void TimerNest::stop(ZoneBuilder& zones, const Timing& timing, bool isCancelled)
{
    endZone(zones, timing.zoneDepth);
    const auto place = std::size_t(std::ranges::find(m_open, timing.id, &Timing::id) - m_open.begin());
    const Event& event = timing.event;
    if (place == m_open.size()) {
        m_loose.noteEnd(m_thread, timing.id);
    } else if (isCancelled || m_open[place].zoneDepth != timing.zoneDepth) {
        remove(zones, place);
    } else {
        while (m_open.size() > place + 1)
            evictLast(zones);
        zones.add(depthAt(place), event.start, event.end, event.name, event.tag);
        m_open.pop_back();
        return;
    }
    if (!isCancelled)
        m_loose.addZone(m_thread, event);
}

void TimerNest::prune(ZoneBuilder& zones)
{
    for (std::size_t place = m_open.size(); place-- > 0;) {
        if (m_loose.takeEnd(m_thread, m_open[place].id))
            remove(zones, place);
    }
}

void TimerNest::close(Nanos end)
{
    for (std::size_t place = 0; place < m_open.size(); ++place) {
        m_open[place].event.end = end;
        m_loose.keepRunning(m_thread, m_open[place], depthAt(place));
    }
    m_open.clear();
}

int TimerNest::depthOf(int zoneDepth) const
{
    return zoneDepth +
           int(std::ranges::upper_bound(m_open, zoneDepth, {}, &Timing::zoneDepth) - m_open.begin());
}

std::vector<OpenSpan> TimerNest::openSpans() const
{
    std::vector<OpenSpan> spans;
    spans.reserve(m_open.size());
    for (std::size_t place = 0; place < m_open.size(); ++place)
        spans.push_back({.depth = depthAt(place), .event = m_open[place].event});
    return spans;
}

} // namespace dwell
