#include "collectors/arena/ProbeCollector.h"

#include "collectors/arena/ArenaReader.h"
#include "core/base/Error.h"

#include <fmt/core.h>

namespace dwell {
namespace {

constexpr Nanos BusyInterval = 4 * Millisecond;
constexpr Nanos IdleInterval = 10 * Millisecond;
// How long a thread may be held up between reading the clock and publishing its point.
constexpr Nanos ReorderWindow = 100 * Millisecond;

} // namespace

class ProbeCollector::State {
public:
    State(SessionBuilder& builder, ThreadDirectory& directory)
        : m_tracks{builder}, m_directory{directory}, m_owners{builder, directory}
    {
    }

    void configure(const AirConfig& config) { m_config = config; }

    std::optional<Inheritance> prepareLaunch(std::optional<std::int64_t> bufferBytes)
    {
        std::unique_ptr<Arena> created = Arena::create(bufferBytes);
        if (!created)
            return std::nullopt;
        Arena& arena = add(std::move(created), true);
        m_inherited = arena.reopen();
        return Inheritance{m_inherited.get(), fmt::format("{}={}:{}:{}", DWELL_ARENA_VARIABLE,
                                                          m_inherited.get(), arena.inode(), ::getpid())};
    }

    void attach(int pid)
    {
        for (const Arena::Location& location : Arena::findIn(pid)) {
            if (m_known.contains(location.inode))
                continue;
            if (std::unique_ptr<Arena> arena = Arena::open(location, pid))
                add(std::move(arena), false);
        }
    }

    Nanos poll(Nanos now)
    {
        drain(false);
        for (auto& [key, series] : m_tracks.series) {
            if (series.isCrowded())
                series.release(now - ReorderWindow);
        }
        pollMetricsIfDue(now);
        if (now >= m_nextSearch)
            search(now);
        const bool isBusy =
            std::ranges::any_of(m_readers, [](auto& reader) { return reader->arena().slotsUsed() > 0; });
        return isBusy ? std::min(now + BusyInterval, m_intervalStart + MetricInterval) : now + IdleInterval;
    }

    void prepareCommit(Nanos now)
    {
        drain(false);
        // Live readers rely on a commit holding every interval that ends within it.
        pollMetricsIfDue(monotonicNow());
        for (const auto& reader : m_readers)
            reader->prepareCommit(now);
        for (auto& [key, series] : m_tracks.series)
            series.release(now - ReorderWindow);
        std::erase_if(m_readers, [&](const auto& reader) { return isAbandoned(*reader, now); });
    }

    void finish(Nanos end)
    {
        for (const auto& reader : m_readers) {
            reader->checkHeader(end);
            reader->arena().closeGate();
        }
        drain(true);
        for (const auto& reader : m_readers)
            reader->close(end);
        for (auto& [key, series] : m_tracks.series)
            series.release(Forever);
        for (auto& [key, pool] : m_tracks.pools)
            pool.release(Forever);
        m_tracks.requests.finish(end);
        m_tracks.timers.finish(m_tracks.idleZones, end);
        m_readers.clear();
    }

private:
    Arena& add(std::unique_ptr<Arena> arena, bool takesAll)
    {
        m_known.insert(arena->inode());
        const ArenaReader::Context context{m_tracks, m_owners, m_clock, m_config};
        return m_readers.emplace_back(std::make_unique<ArenaReader>(std::move(arena), context, takesAll))
            ->arena();
    }

    void pollMetricsIfDue(Nanos now)
    {
        // The intervals lie on a grid from the session's start, so that whole ones make up a period.
        const Nanos origin = m_tracks.builder.info().range.begin;
        if (const Nanos start = now - (now - origin) % MetricInterval; start > m_intervalStart) {
            m_intervalStart = start;
            for (const auto& reader : m_readers)
                reader->pollMetrics(start);
        }
    }

    void drain(bool isLast)
    {
        const Nanos before = monotonicNow();
        for (const auto& reader : m_readers)
            reader->readHeads(before, isLast);
        const ClockReading reading = readBothClocks();
        if (m_clock)
            m_clock->follow(reading);
        // Whatever led to a stamp from before the heads were read had been published by then.
        Nanos complete = before;
        for (const auto& reader : m_readers) {
            reader->drain(reading.time);
            complete = std::min(complete, reader->unreadSince());
        }
        m_tracks.requests.release(complete);
        for (auto& [key, pool] : m_tracks.pools)
            pool.release(complete);
    }

    // An attached process's children make an arena at each exec. Holding on to them all would leak.
    bool isAbandoned(ArenaReader& reader, Nanos now)
    {
        if (!reader.isUnused())
            return false;
        const auto holder = m_holders.find(reader.arena().inode());
        if (holder == m_holders.end() || !m_tracks.builder.process(holder->second).end)
            return false;
        reader.close(now);
        m_known.erase(holder->first);
        m_holders.erase(holder);
        return true;
    }

    // A process gets an arena of its own if it starts without ours, or loads the probe late. Young processes
    // are searched often, and any process rarely enough that reading its descriptors costs next to nothing.
    void search(Nanos now)
    {
        constexpr Nanos CostFactor = 200;
        std::map<ProcessId, TimeRange> searches;
        const std::vector<ProcessId> processes = m_directory.liveProcesses();
        for (const ProcessId id : processes) {
            const Process& process = m_tracks.builder.process(id);
            auto& [last, next] = searches[id] = m_searches[id];
            const Nanos begun = monotonicNow();
            if (next > now || begun - now > Millisecond)
                continue;
            const std::size_t before = m_readers.size();
            try {
                attach(process.pid);
            } catch (const Error& error) {
                m_tracks.builder.addNote(fmt::format("Some zones are missing: {}.", error.what()));
            }
            for (std::size_t index = before; index < m_readers.size(); ++index)
                m_holders[m_readers[index]->arena().inode()] = id;
            if (m_readers.size() > before)
                reportUnwatched(id, std::max(last, process.start));
            last = begun;
            const Nanos cost = (monotonicNow() - begun) * CostFactor;
            next = now + std::max(std::min((now - process.start) / 2, Second),
                                  std::min(cost * std::ssize(processes), 30 * Second));
        }
        m_searches = std::move(searches);
        m_nextSearch = now + IdleInterval;
    }

    // For a process that was there from the start, the recording merely begins a moment later.
    void reportUnwatched(ProcessId process, Nanos since)
    {
        const std::vector<ThreadId> threads = m_directory.liveThreadsOf(process);
        if (since > m_tracks.builder.info().range.begin && !threads.empty())
            m_tracks.builder.addGap({.thread = threads.front(),
                                     .range = {since, monotonicNow()},
                                     .reason = GapReason::NotObserved});
    }

    ProbeTracks m_tracks;
    ThreadDirectory& m_directory;
    SlotOwners m_owners;
    std::optional<TickClock> m_clock = TickClock::start();
    std::optional<AirConfig> m_config;
    std::vector<std::unique_ptr<ArenaReader>> m_readers;
    std::set<std::uint64_t> m_known;              // inodes
    std::map<std::uint64_t, ProcessId> m_holders; // where a search found each
    FileDescriptor m_inherited;
    std::map<ProcessId, TimeRange> m_searches; // from the last to the next
    Nanos m_nextSearch = 0;
    Nanos m_intervalStart = 0;
};

ProbeCollector::ProbeCollector(SessionBuilder& builder, ThreadDirectory& directory)
    : m_state{std::make_unique<State>(builder, directory)}
{
}

ProbeCollector::~ProbeCollector() = default;

void ProbeCollector::configure(const AirConfig& config)
{
    m_state->configure(config);
}

std::optional<ProbeCollector::Inheritance>
ProbeCollector::prepareLaunch(std::optional<std::int64_t> bufferBytes)
{
    return m_state->prepareLaunch(bufferBytes);
}

void ProbeCollector::attach(int pid)
{
    m_state->attach(pid);
}

Nanos ProbeCollector::poll(Nanos now)
{
    return m_state->poll(now);
}

void ProbeCollector::prepareCommit(Nanos now)
{
    m_state->prepareCommit(now);
}

void ProbeCollector::finish(Nanos end)
{
    m_state->finish(end);
}

} // namespace dwell
