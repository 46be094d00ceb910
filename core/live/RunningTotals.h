#pragma once

#include "core/lanes/LaneQueries.h"
#include "core/live/PeriodReport.h"
#include "core/operators/series/MetricRows.h"
#include "core/operators/spans/GrowingDistribution.h"

#include <utility>

namespace dwell {

class DurationsByName;

// Period and cumulative figures of one session. A zone or request counts in the period in which it ends, or
// in the next that is asked for if it reaches the session later than that, so each counts exactly once.
class RunningTotals {
public:
    explicit RunningTotals(Threads threads = Threads::Together) : m_threads{threads} {}

    // Reads only what lies after the last period asked for, unless this one starts before that one's end:
    // then it goes back to a checkpoint, or starts over. So it does after an exception, such as Cancelled.
    PeriodReport report(const Snapshot& session, TimeRange period, const std::stop_token& stop = {});

private:
    struct Durations {
        DurationCounter fresh; // not yet in `settled`
        GrowingDistribution settled;
        Nanos selfTime = 0;
        std::int64_t unmatched = 0;

        void settle() { settled.add(std::exchange(fresh, {}).sorted()); }
    };

    template <typename Sum>
    struct Tally {
        Sum period;
        Sum cumulative;
        Nanos firstStart = Forever; // orders the steps of a request
    };

    using MetricRowKey = std::pair<MetricKey, std::optional<ThreadId>>;
    using RequestKey = std::tuple<NameId, std::uint64_t, NameId>; // name, index and step
    using ZoneKey = std::pair<NameId, std::optional<ThreadId>>;

    template <typename Visit>
    void forEachTally(Visit visit);
    void rewind(const Snapshot& data, TimeRange period, const std::stop_token& stop);
    void advance(const Snapshot& data, TimeRange range, const std::stop_token& stop);
    void read(const Snapshot& data, Nanos end, const std::stop_token& stop);
    void readMetrics(const Snapshot& data, LaneId lane, IndexRange indexes);
    void readRequests(const Snapshot& data, LaneId lane, IndexRange indexes);
    void addZones(DurationsByName gathered, std::optional<ThreadId> thread);

    void tabulateMetrics(const Snapshot& data, PeriodReport& report) const;
    void tabulateRequests(const Snapshot& data, PeriodReport& report) const;
    void tabulateZones(const Snapshot& data, PeriodReport& report) const;

    Threads m_threads;
    Nanos m_position = -Forever;
    std::vector<std::int64_t> m_eventsRead; // by lane
    ControlState m_controls;
    bool m_lacksDropped = false;
    std::map<MetricRowKey, Tally<MetricRow>> m_metrics;
    std::map<RequestKey, Tally<Durations>> m_requests;
    std::map<ZoneKey, Tally<Durations>> m_zones;
    std::vector<RunningTotals> m_checkpoints; // in order of time
};

} // namespace dwell
