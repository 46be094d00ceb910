#pragma once

#include "core/operators/spans/SpanSearch.h"

#include <array>

namespace dwell {

// The four add up to the time that they describe.
struct StateSplit {
    Nanos running = 0;
    Nanos runnable = 0;
    Nanos blocked = 0;
    Nanos unknown = 0;

    Nanos total() const { return running + runnable + blocked + unknown; }
    bool operator==(const StateSplit&) const = default;
};

// What a span was held up by. Unlike a state, waiting for a lock or at a barrier is no work even if it spins.
enum class Delay { Work, CpuWait, LockWait, Blocked, Unknown };
inline constexpr std::array AllDelays{Delay::Unknown, Delay::LockWait, Delay::CpuWait, Delay::Blocked,
                                      Delay::Work};

// A part of a span with one state.
struct Episode {
    TimeRange range;
    std::optional<ThreadId> thread;
    Delay delay = Delay::Unknown;
    Nanos StateSplit::* state = &StateSplit::unknown;
    NameId step = NameId::None;
    std::optional<int> cpu;        // that it ran on, lost, or got next
    std::optional<ThreadId> waker; // at its end
};

// How one zone, frame or request spent the time from its release to its end. A frame, a request and each of
// its steps count as the time of the thread that ended them.
struct Conduct {
    std::vector<Episode> episodes; // in order
    StateSplit split;
    bool isEstimate = false; // from polled amounts, so episodes say how but not when

    std::vector<Nanos> faultMarks;
    std::int64_t faults = 0;
    Nanos faultTime = 0; // in which they came so fast that little else can have been done
    std::optional<double> kilohertz;

    Nanos timeOf(Delay delay) const { return delays[std::size_t(delay)]; }
    const Episode* longest(Delay delay) const;
    bool isAmidFaults(Nanos time) const;

    std::array<Nanos, AllDelays.size()> delays{};
};

class ConductReader {
public:
    explicit ConductReader(const Snapshot& data);

    // `data` is the same session, with omissions of its own if wanted.
    Conduct read(const Snapshot& data, const SpanRef& span, Nanos release) const;

private:
    std::optional<ThreadId> threadOf(const Snapshot& data, const Track& track, const Event& event) const;
    void addFrequency(const Snapshot& data, Conduct& conduct) const;

    std::map<int, TrackId> m_frequencies;
    std::map<ProcessId, std::optional<ThreadId>> m_onlyThreads;
};

} // namespace dwell
