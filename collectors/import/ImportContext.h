#pragma once

#include "collectors/import/ImportSink.h"
#include "core/base/FlatMap.h"
#include "core/builders/ThreadDirectory.h"

namespace dwell {

// What an importer writes to. Importers never commit or finish the session, and need not know its start:
// until the end, range.begin is -Forever. Every track ends up with Source::Import.
class ImportContext {
public:
    static constexpr std::size_t MostNames = 4'000'000;
    static constexpr std::size_t MostNameBytes = std::size_t{256} << 20;
    static constexpr std::size_t LongestText = 4096; // of a name or a message; the rest is cut
    static constexpr std::size_t MostThreads = 1'000'000;
    static constexpr Nanos LatestTime = Forever / 2; // 73 years, and as far back

    explicit ImportContext(Sink& sink);

    SessionBuilder& session() { return m_session; }
    ThreadDirectory& directory() { return m_directory; }

    // Like the session's, but quick for a name that it has seen.
    NameId intern(std::string_view text);
    // Only for what intern() returned.
    std::string_view textOf(NameId name) const { return m_texts[indexOf(name)]; }

    // The latest with these ids. One that is new is taken to have existed from the start.
    ThreadId threadOf(int pid, int tid);
    ProcessId processOf(int pid) { return m_directory.processAt(pid, -Forever); }
    // For an id that has passed to a new thread.
    ThreadId createThread(int pid, int tid, Nanos time, std::optional<ThreadId> creator);
    // The thread was added as a process of its own for want of a pid, and now that is known.
    void moveToProcess(ThreadId thread, int pid);

    // The session reaches from the first time that is covered to the last. Throws Error past LatestTime.
    void cover(Nanos time)
    {
        if (time > m_window.end || time < m_window.begin)
            widen(time);
    }
    bool hasEvents() const { return m_window.begin <= m_window.end; }
    TimeRange window() const { return m_window; }

    // Call it as each event is read, which may be long before it is covered.
    void countEvent() { ++m_eventCount; }
    const std::int64_t& eventCount() const { return m_eventCount; }

    // Events that the session will not show. `kind` is their name, or a few words such as "damaged lines".
    void skip(std::string_view kind, std::int64_t count = 1);
    // The trace stops before its proper end. The frame says so itself when gzipped data does.
    void markCut() { m_sink.markCut(); }

    bool isCut() const { return m_sink.isCut(); }

    std::size_t threadCount() const { return m_threadCount; }
    // "12 events: irq_handler_entry (7), irq_handler_exit (5)", or nothing.
    std::string describeSkipped() const;
    void finish();

private:
    struct NameKey {
        std::string_view text;

        bool operator==(const NameKey&) const = default;
        std::uint64_t hash() const;
    };

    void widen(Nanos time);
    ThreadId admit(int pid, int tid, ThreadId thread);

    ImportSink m_sink;
    SessionBuilder m_session;
    ThreadDirectory m_directory{m_session};
    std::deque<std::string> m_nameStorage;
    FlatMap<NameKey, NameId> m_names;
    std::vector<std::string_view> m_texts{""};
    std::size_t m_nameBytes = 0;
    std::int64_t m_eventCount = 0;
    std::map<std::pair<int, int>, ThreadId> m_threads; // by tid and pid
    std::unordered_map<int, ThreadId> m_latestThreads; // by tid
    std::size_t m_threadCount = 0;
    TimeRange m_window{Forever, -Forever};
    std::map<std::string, std::int64_t, std::less<>> m_skipped;
};

} // namespace dwell
