#pragma once

#include "collectors/proc/PolledThread.h"
#include "collectors/sampling/ProcessMaps.h"
#include "core/builders/SampleBuilder.h"

#include <functional>

namespace dwell {

// Takes raw stacks from all sources, and writes samples and waits to the session as the resolver gives the
// stacks back. Each thread's must come in order of time.
class StackWriter {
public:
    StackWriter(const ThreadBuilders& builders, Source sampleSource);

    ProcessMaps& maps() { return m_maps; }

    struct Sample {
        ThreadId thread{};
        int pid = 0; // under which the mappings are
        Nanos time = 0;
        Nanos weight = 0;
        std::string_view threadName; // for a thread that no other source sees
        bool stayedAwake = false;
    };
    void addSample(const Sample& sample, const RawStack& stack);
    void addLoss(TimeRange range, std::int64_t count, GapReason reason = GapReason::BufferFull);
    std::int64_t sampleCount() const { return m_sampleCount; }

    // False if the resolver is too far behind. Otherwise the wait is open until it is ended.
    bool beginWait(ThreadId thread, Source source, Nanos time, RawStack stack);
    void endWait(ThreadId thread, Nanos time);

    // For a stack that other events refer to. False if the resolver is too far behind.
    bool resolve(int pid, const RawStack& stack, std::function<void(StackId)> use);

    void endTurn(Nanos now, bool isLast);
    void prepareCommit(Nanos now);
    void finish();

private:
    struct Pending {
        enum class Kind : std::uint8_t { Sample, WaitBegin, WaitEnd, Other };
        Kind kind;
        Source source;
        ThreadId thread;
        Nanos time;
        Nanos weight = 0;
        bool stayedAwake = false;
    };
    struct WaitTrack {
        TrackId id{};
        std::optional<Event> open;
        bool isPublished = false;
        bool isChanged = false;
    };
    struct Waits {
        std::optional<WaitTrack> exact;
        std::optional<WaitTrack> polled;
    };
    struct Nameless {
        std::string name;
        Nanos lastSeen = 0;
    };

    bool submit(int pid, const RawStack& stack, const Pending& pending);
    void write(ResolvedStacks resolved);
    void writeWait(const Pending& pending, StackId stack);
    void publish();
    void adoptNameless(Nanos seenBefore);

    ThreadBuilders m_builders;
    Source m_sampleSource;
    StackResolver m_resolver;
    ProcessMaps m_maps{m_resolver};
    SampleBuilder m_samples;
    std::deque<Pending> m_pending;
    std::deque<std::function<void(StackId)>> m_uses; // of those that are Other
    std::uint64_t m_nextTicket = 0;
    std::size_t m_bytesSinceTake = 0;
    Nanos m_takenAt = 0;
    std::int64_t m_sampleCount = 0;
    std::deque<Waits> m_waits; // by thread
    std::vector<WaitTrack*> m_changedWaits;
    std::map<GapReason, Gap> m_losses; // since the last commit
    std::map<ThreadId, Nameless> m_nameless;
};

} // namespace dwell
