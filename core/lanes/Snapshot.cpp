#include "core/lanes/Snapshot.h"

#include "core/base/Error.h"
#include "core/lanes/Memo.h"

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
    : m_omissions{std::make_shared<Omissions>()}
{
    const auto own = std::make_shared<Contents>(Contents{std::move(catalog), std::move(store)});
    m_contents = own;
    own->threadTracks.resize(own->catalog.threads.size());
    own->processTracks.resize(own->catalog.processes.size());
    own->threadGaps.resize(own->catalog.threads.size() + 1);
    own->trackLanes.resize(own->catalog.tracks.size());
    own->openSpans.resize(own->catalog.lanes.size());

    require(!own->catalog.names.empty() && isSound(range()));
    for (const Process& each : own->catalog.processes)
        require(refersTo(each.parent, own->catalog.processes));
    for (const Thread& each : own->catalog.threads)
        require(indexOf(each.process) < own->catalog.processes.size());
    for (const Gap& gap : own->catalog.gaps) {
        require(refersTo(gap.thread, own->catalog.threads));
        own->threadGaps[gap.thread ? indexOf(*gap.thread) + 1 : 0].push_back(gap);
    }

    for (std::size_t index = 0; index < own->catalog.tracks.size(); ++index) {
        const Track& each = own->catalog.tracks[index];
        require(refersTo(each.thread, own->catalog.threads) &&
                refersTo(each.process, own->catalog.processes));
        if (each.thread)
            own->threadTracks[indexOf(*each.thread)].push_back(TrackId(index));
        else if (each.process)
            own->processTracks[indexOf(*each.process)].push_back(TrackId(index));
        else
            own->machineTracks.push_back(TrackId(index));
        own->roleTracks.resize(std::max(own->roleTracks.size(), indexOf(each.role) + 1));
        own->roleTracks[indexOf(each.role)].push_back(TrackId(index));
    }
    for (std::size_t index = 0; index < own->catalog.lanes.size(); ++index) {
        const Lane& each = own->catalog.lanes[index];
        require(indexOf(each.track) < own->trackLanes.size() &&
                each.depth == std::ssize(lanesOf(each.track)));
        require(each.total.count >= 0 && each.total.count < Forever && isSound(each.total.range()));
        own->trackLanes[indexOf(each.track)].push_back(LaneId(index));
    }
    require(std::ranges::none_of(own->trackLanes, &std::vector<LaneId>::empty));

    std::ranges::stable_sort(own->catalog.openSpans, {},
                             [](const OpenSpan& span) { return span.event.start; });
    for (OpenSpan& span : own->catalog.openSpans) {
        require(indexOf(span.track) < own->trackLanes.size() && span.depth >= 0 &&
                span.depth < std::ssize(lanesOf(span.track)));
        span.event.end = std::max(span.event.start, std::min(span.event.end, range().end));
        require(isSound(span.event.range()));
        own->openSpans[indexOf(lanesOf(span.track)[std::size_t(span.depth)])].push_back(span.event);
    }
}

Snapshot Snapshot::afresh() const
{
    Snapshot copy = *this;
    copy.m_omissions = std::make_shared<Omissions>();
    return copy;
}

Snapshot Snapshot::withMemo(std::size_t budgetBytes) const
{
    Snapshot copy = *this;
    if (!m_memo)
        copy.m_memo = std::make_shared<Memo>(budgetBytes);
    return copy;
}

const std::string& Snapshot::name(NameId id) const
{
    return catalog().names[indexOf(id) < catalog().names.size() ? indexOf(id) : 0];
}

std::optional<NameId> Snapshot::findName(std::string_view text) const
{
    const auto found = std::ranges::find(catalog().names, text);
    return found == catalog().names.end() ? std::nullopt
                                          : std::optional{NameId(found - catalog().names.begin())};
}

std::vector<TrackId> Snapshot::tracksWith(Role role) const
{
    const auto& byRole = m_contents->roleTracks;
    return indexOf(role) < byRole.size() ? byRole[indexOf(role)] : std::vector<TrackId>{};
}

TimeRange Snapshot::lifetime(ThreadId id) const
{
    return TimeRange{thread(id).start, thread(id).end.value_or(Forever)}.clippedTo(range());
}

} // namespace dwell
