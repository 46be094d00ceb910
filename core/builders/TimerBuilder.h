#pragma once

#include "core/builders/ZoneBuilder.h"

namespace dwell {

// Timers become zones, but need not nest, and any thread may stop them. A measurement that does nest goes
// among its thread's zones, through a TimerNest. Any other goes on a further track of the thread that
// stopped it, which has one lane, since lanes below would count as being inside it.

struct Timing {
    std::uint64_t id = 0; // unique in its process
    int zoneDepth = 0;    // how many of the thread's zones were open
    Event event;
};

// The timers of all threads that are in no nest.
class LooseTimers {
public:
    static constexpr std::size_t MostTracksOfAThread = 4096;
    static constexpr std::size_t MostWaiting = 1'000'000;

    explicit LooseTimers(SessionBuilder& builder) : m_builder{builder} {}

    // One that was running when its thread's zones ended. `depth` is its place among them, if it had one.
    void keepRunning(ThreadId thread, const Timing& timing, std::optional<int> depth = {});
    // Its start may be read later, from another thread.
    void noteEnd(ThreadId thread, std::uint64_t id);
    // Whether another thread has ended it. This is said once.
    bool takeEnd(ThreadId thread, std::uint64_t id);
    void addZone(ThreadId thread, const Event& event);

    // Those that are still running become unfinished zones.
    void finish(std::map<ThreadId, ZoneBuilder>& zones, Nanos end);

private:
    using Key = std::pair<ProcessId, std::uint64_t>;

    struct Running {
        ThreadId thread{};
        Event event;
        std::optional<int> depth;
    };

    Key keyOf(ThreadId thread, std::uint64_t id) const { return {m_builder.thread(thread).process, id}; }
    std::optional<TrackId> freeTrack(ThreadId thread, TimeRange range);
    void lose(ThreadId thread, TimeRange range);

    SessionBuilder& m_builder;
    std::map<Key, Running> m_running;
    std::set<Key> m_ended;
    std::map<ThreadId, std::multimap<Nanos, TrackId>> m_tracks; // by their last end
    std::map<ThreadId, Gap> m_gaps;
};

// One thread's running timers that have nested with its zones so far. It must see each zone that ends while
// it has any.
class TimerNest {
public:
    static constexpr std::size_t MostNested = 64;

    TimerNest(LooseTimers& loose, ThreadId thread) : m_loose{loose}, m_thread{thread} {}

    bool isEmpty() const { return m_open.empty(); }

    void start(ZoneBuilder& zones, const Timing& timing);
    void stop(ZoneBuilder& zones, const Timing& timing, bool isCancelled);
    // A zone that was inside this many others has ended. Returns its depth, counting timers too.
    int endZone(ZoneBuilder& zones, int zoneDepth);

    // Lets go of the timers that other threads have stopped.
    void prune(ZoneBuilder& zones);
    // After a loss it is unknown what nests in what.
    void clear(ZoneBuilder& zones) { endZone(zones, -1); }
    // The thread has no more zones.
    void close(Nanos end);

    // The depth, counting timers too, of an open zone that is inside this many others.
    int depthOf(int zoneDepth) const;
    std::vector<OpenSpan> openSpans() const;

private:
    int depthAt(std::size_t place) const { return m_open[place].zoneDepth + int(place); }
    void remove(ZoneBuilder& zones, std::size_t place);
    void evictLast(ZoneBuilder& zones);

    LooseTimers& m_loose;
    ThreadId m_thread;
    std::vector<Timing> m_open; // outermost first
};

} // namespace dwell
