#pragma once

#include "core/lanes/LaneStore.h"
#include "core/model/Catalog.h"

#include <span>

namespace dwell {

class Memo;
class Omissions;

// A session as it stood at one commit. It never changes, so any thread may use it.
class Snapshot {
public:
    // Throws Error if the catalog refers to things that it does not hold.
    Snapshot(Catalog catalog, std::shared_ptr<const LaneStore> store);

    const Catalog& catalog() const { return m_contents->catalog; }
    const SessionInfo& info() const { return m_contents->catalog.info; }
    TimeRange range() const { return m_contents->catalog.info.range; }
    const LaneStore& store() const { return *m_contents->store; }

    // The first call reads them, and may throw Error. Events may name stacks that a damaged file lacks.
    std::shared_ptr<const StackTable> stacks() const
    {
        return m_contents->store->stacks(m_contents->catalog.stackCount);
    }

    const std::string& name(NameId id) const;
    std::optional<NameId> findName(std::string_view text) const;
    const Process& process(ProcessId id) const { return m_contents->catalog.processes[indexOf(id)]; }
    const Thread& thread(ThreadId id) const { return m_contents->catalog.threads[indexOf(id)]; }
    const Track& track(TrackId id) const { return m_contents->catalog.tracks[indexOf(id)]; }
    const Lane& lane(LaneId id) const { return m_contents->catalog.lanes[indexOf(id)]; }
    Shape shapeOf(LaneId id) const { return track(lane(id).track).shape; }

    std::vector<TrackId> tracksWith(Role role) const;
    std::span<const TrackId> tracksOf(ThreadId id) const { return m_contents->threadTracks[indexOf(id)]; }
    // Without those of its threads.
    std::span<const TrackId> tracksOf(ProcessId id) const { return m_contents->processTracks[indexOf(id)]; }
    // Those of no thread and no process.
    std::span<const TrackId> machineTracks() const { return m_contents->machineTracks; }
    // Indexed by depth. A lane may be empty, and there is one for the depth of every open span.
    std::span<const LaneId> lanesOf(TrackId id) const { return m_contents->trackLanes[indexOf(id)]; }
    // In order of time.
    std::span<const Event> openSpansOf(LaneId id) const { return m_contents->openSpans[indexOf(id)]; }

    // Those of this thread alone, or with none those that may concern any.
    std::span<const Gap> gapsOf(std::optional<ThreadId> id) const
    {
        return m_contents->threadGaps[id ? indexOf(*id) + 1 : 0];
    }

    // The part of the session in which the thread existed.
    TimeRange lifetime(ThreadId id) const;

    // The dropped events that queries on this snapshot have asked for.
    Omissions& omissions() const { return *m_omissions; }
    // A cheap copy without omissions, so that one result does not report those of another.
    Snapshot afresh() const;

    // A cheap copy for running several analyses, which then share their work: see Memo.h. Its copies have the
    // same memo, and so has the result if this has one already.
    static constexpr std::size_t MemoBytes = std::size_t{256} << 20;
    Snapshot withMemo(std::size_t budgetBytes = MemoBytes) const;
    Memo* memo() const { return m_memo.get(); }

private:
    struct Contents {
        Catalog catalog;
        std::shared_ptr<const LaneStore> store;
        std::vector<std::vector<TrackId>> threadTracks;
        std::vector<std::vector<TrackId>> processTracks;
        std::vector<TrackId> machineTracks;
        std::vector<std::vector<TrackId>> roleTracks;
        std::vector<std::vector<Gap>> threadGaps;
        std::vector<std::vector<LaneId>> trackLanes;
        std::vector<std::vector<Event>> openSpans;
    };

    std::shared_ptr<const Contents> m_contents;
    std::shared_ptr<Omissions> m_omissions;
    std::shared_ptr<Memo> m_memo;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace dwell
