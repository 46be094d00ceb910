#pragma once

#include "core/merge/OldEvents.h"

namespace dwell {

// Makes the merged session's tracks and lanes, and knows the lanes' ids.
class MergedTracks {
public:
    explicit MergedTracks(SessionBuilder& session) : m_session{session} {}

    // Returns the track and its first lane, which the others follow.
    std::pair<TrackId, LaneId> add(const Track& track, std::size_t laneCount = 1)
    {
        const TrackId id = m_session.addTrack(track);
        m_session.lane(id, int(laneCount) - 1);
        return {id, LaneId(std::exchange(m_laneCount, m_laneCount + laneCount))};
    }

private:
    SessionBuilder& m_session;
    std::size_t m_laneCount = 0;
};

// The tracks of no process. Each recording on a machine has watched the same CPUs, so these are joined: a
// moment comes from the earliest recording that covers it. The CPU time of all processes is added up.
class MachineTracks {
public:
    MachineTracks(SessionBuilder& session, MergeSink& sink, MergedTracks& tracks, bool hasSeveralMachines)
        : m_session{session}, m_sink{sink}, m_tracks{tracks}, m_hasSeveralMachines{hasSeveralMachines}
    {
    }

    static bool takes(const Track& track)
    {
        return !track.process && !track.thread && track.role != Role::Controls;
    }

    // Inputs must come in the order of their starts.
    void add(const Snapshot& data, const MergeInput& input, const Translation& translation,
             const std::stop_token& stop);
    void finish();

private:
    struct Joined {
        LaneWriter* lane = nullptr;
        Nanos coveredUntil = -Forever;
    };

    void join(const Events& events, const Track& track, Joined& joined);
    void joinOld(const OldEvents& old, const Track& track, Joined& joined);
    void addToTotal(const Events& events);
    static void endRate(Role role, const Joined& joined);

    SessionBuilder& m_session;
    MergeSink& m_sink;
    MergedTracks& m_tracks;
    bool m_hasSeveralMachines;
    std::map<std::tuple<std::size_t, Role, Shape, std::optional<int>, NameId>, Joined>
        m_joined;                             // first by machine
    std::map<std::int64_t, Nanos> m_totalCpu; // by interval
    std::optional<Source> m_totalSource;
};

} // namespace dwell
