#include "core/lanes/Snapshot.h"

#include "core/base/Error.h"

namespace dwell {
namespace {

void require(bool isSound)
{
    if (!isSound)
        throw Error{"the session is damaged: its tables contradict each other",
                    "record it again, or use a copy"};
}

bool isSound(TimeRange range)
{
    return range.begin <= range.end && AllTime.contains(range);
}

template <typename Id, typename Item>
bool refersTo(const std::optional<Id>& id, const std::vector<Item>& items)
{
    return !id || indexOf(*id) < items.size();
}

} // namespace

Snapshot::Snapshot(Catalog catalog, std::shared_ptr<const LaneStore> store)
    : m_catalog{std::move(catalog)},
      m_store{std::move(store)},
      m_threadTracks(m_catalog.threads.size()),
      m_processTracks(m_catalog.processes.size()),
      m_trackLanes(m_catalog.tracks.size()),
      m_openSpans(m_catalog.lanes.size())
{
    require(!m_catalog.names.empty() && isSound(range()));
    for (const Process& each : m_catalog.processes)
        require(refersTo(each.parent, m_catalog.processes));
    for (const Thread& each : m_catalog.threads)
        require(indexOf(each.process) < m_catalog.processes.size());
    for (const Gap& gap : m_catalog.gaps)
        require(refersTo(gap.thread, m_catalog.threads));

    for (std::size_t index = 0; index < m_catalog.tracks.size(); ++index) {
        const Track& each = m_catalog.tracks[index];
        require(refersTo(each.thread, m_catalog.threads) && refersTo(each.process, m_catalog.processes));
        if (each.thread)
            m_threadTracks[indexOf(*each.thread)].push_back(TrackId(index));
        else if (each.process)
            m_processTracks[indexOf(*each.process)].push_back(TrackId(index));
    }
    for (std::size_t index = 0; index < m_catalog.lanes.size(); ++index) {
        const Lane& each = m_catalog.lanes[index];
        require(indexOf(each.track) < m_trackLanes.size() && each.depth == std::ssize(lanesOf(each.track)));
        require(each.total.count >= 0 && each.total.count < Forever && isSound(each.total.range()));
        m_trackLanes[indexOf(each.track)].push_back(LaneId(index));
    }
    require(std::ranges::none_of(m_trackLanes, &std::vector<LaneId>::empty));

    std::ranges::stable_sort(m_catalog.openSpans, {}, [](const OpenSpan& span) { return span.event.start; });
    for (OpenSpan& span : m_catalog.openSpans) {
        require(indexOf(span.track) < m_trackLanes.size() && span.depth >= 0 &&
                span.depth < std::ssize(lanesOf(span.track)));
        span.event.end = std::max(span.event.start, std::min(span.event.end, range().end));
        require(isSound(span.event.range()));
        m_openSpans[indexOf(lanesOf(span.track)[std::size_t(span.depth)])].push_back(span.event);
    }
}

const std::string& Snapshot::name(NameId id) const
{
    return m_catalog.names[indexOf(id) < m_catalog.names.size() ? indexOf(id) : 0];
}

std::optional<NameId> Snapshot::findName(std::string_view text) const
{
    const auto found = std::ranges::find(m_catalog.names, text);
    return found == m_catalog.names.end() ? std::nullopt
                                          : std::optional{NameId(found - m_catalog.names.begin())};
}

std::vector<TrackId> Snapshot::tracksWith(Role role) const
{
    std::vector<TrackId> found;
    for (std::size_t index = 0; index < m_catalog.tracks.size(); ++index) {
        if (m_catalog.tracks[index].role == role)
            found.push_back(TrackId(index));
    }
    return found;
}

TimeRange Snapshot::lifetime(ThreadId id) const
{
    return TimeRange{thread(id).start, thread(id).end.value_or(Forever)}.clippedTo(range());
}

} // namespace dwell
