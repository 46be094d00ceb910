#include "storage/session/CatalogTables.h"

#include "storage/session/Rows.h"
#include "storage/session/SessionFile.h"
#include "storage/session/StackTables.h"

#include <fmt/format.h>

#include <sstream>

#include <unistd.h>

namespace dwell {
namespace {

// The recorder's pid and identity are left out of the sum, since they change without the rest.
void writeSessionRow(Database& database, Checksums& sums, const SessionInfo& info)
{
    sums[Checked::Session] = 0;
    sums.insert(database, Checked::Session,
                "UPDATE session SET state = ?, start_ns = ?, end_ns = ?, wall_clock_ns = ?, command = ?, "
                "attached_pid = ?, exit_code = ?, cores = ?, recorder_cpu_ns = ?",
                keyOf(info.state), info.range.begin, info.range.end, info.wallClockStart, info.command,
                info.attachedPid, info.exitCode, info.cores, info.recorderCpu);
}

SessionInfo readSessionRow(Database& database, Checksums& found)
{
    SessionInfo info;
    SummedRows row{found[Checked::Session], database,
                   "SELECT state, start_ns, end_ns, wall_clock_ns, command, attached_pid, exit_code, cores, "
                   "recorder_cpu_ns FROM session"};
    if (!row.next())
        throwDamaged("its session table is empty");
    std::string state;
    row.read(state, info.range.begin, info.range.end, info.wallClockStart, info.command, info.attachedPid,
             info.exitCode, info.cores, info.recorderCpu);
    info.state = parseKey<SessionState>(state);
    return info;
}

SessionInfo readInfo(Database& database, Checksums& found)
{
    SessionInfo info = readSessionRow(database, found);
    std::string word;
    for (SummedRows row{found[Checked::Facts], database, "SELECT name, value FROM facts"}; row.next();) {
        std::string value;
        row.read(word, value);
        info.facts[word] = value;
    }
    for (SummedRows row{found[Checked::Sources], database,
                        "SELECT name, status, detail, fix FROM sources ORDER BY rowid"};
         row.next();) {
        SourceStatus& source = info.sources.emplace_back();
        row.read(source.name, word, source.detail, source.remedy);
        source.availability = parseKey<Availability>(word);
    }
    for (SummedRows row{found[Checked::Notes], database, "SELECT text FROM notes ORDER BY rowid"};
         row.next();)
        row.read(info.notes.emplace_back());
    for (SummedRows row{found[Checked::Nodes], database, "SELECT name, group_name, edges FROM nodes"};
         row.next();) {
        NameId name{};
        MetricNode node;
        row.read(name, node.group, word);
        std::istringstream edges{word};
        for (std::int64_t edge = 0; edges >> edge && (node.edges.empty() || edge > node.edges.back());)
            node.edges.push_back(edge);
        info.nodes[name] = std::move(node);
    }
    return info;
}

void readDeadlines(Database& database, Checksums& found, std::map<NameId, Deadline>& deadlines)
{
    for (SummedRows row{found[Checked::Deadlines], database,
                        "SELECT name, limit_ns, period_ns FROM deadlines"};
         row.next();) {
        NameId name{};
        Deadline deadline;
        row.read(name, deadline.limit, deadline.period);
        if (!deadline.isSound())
            throwDamaged("it has an impossible deadline");
        deadlines[name] = deadline;
    }
}

void readDropped(Database& database, Checksums& found, std::vector<TimeRange>& dropped)
{
    for (SummedRows row{found[Checked::Dropped], database,
                        "SELECT start_ns, end_ns FROM dropped ORDER BY start_ns"};
         row.next();) {
        TimeRange range;
        row.read(range.begin, range.end);
        dropped.push_back(range.clippedTo({dropped.empty() ? -Forever : dropped.back().end, Forever}));
    }
}

void readTrack(SummedRows& row, std::size_t& id, Track& track)
{
    std::string role;
    std::string shape;
    std::string source;
    row.read(id, role, shape, source, track.process, track.thread, track.cpu, track.name);
    track.role = parseKey<Role>(role);
    track.shape = parseKey<Shape>(shape);
    track.source = parseKey<Source>(source);
}

void readLane(SummedRows& row, std::size_t& id, Lane& lane)
{
    Summary& total = lane.total;
    row.read(id, lane.track, lane.depth, total.count, total.start, total.end, total.busy, total.longest,
             total.longestName, total.min, total.max, total.sum, total.last);
}

void readOpenSpans(Database& database, Checksums& found, std::vector<OpenSpan>& spans)
{
    for (SummedRows row{found[Checked::OpenSpans], database,
                        "SELECT track, position, depth, start_ns, end_ns, name, tag, value FROM open_spans"};
         row.next();) {
        OpenSpan& span = spans.emplace_back();
        int position = 0;
        std::optional<Nanos> end;
        std::optional<Value> value;
        row.read(span.track, position, span.depth, span.event.start, end, span.event.name, span.event.tag,
                 value);
        span.event.end = end.value_or(Forever);
        span.event.value = value.value_or(NoValue);
    }
}

void readGaps(Database& database, Checksums& found, std::vector<Gap>& gaps)
{
    for (SummedRows row{found[Checked::Gaps], database,
                        "SELECT source, thread, start_ns, end_ns, reason, lost_events FROM gaps"};
         row.next();) {
        Gap& gap = gaps.emplace_back();
        std::string source;
        std::string reason;
        row.read(source, gap.thread, gap.range.begin, gap.range.end, reason, gap.lostEvents);
        gap.source = parseKey<Source>(source);
        gap.reason = parseKey<GapReason>(reason);
    }
}

// Takes what was written under this id out of the table's sum, and returns the place for what comes instead.
std::int64_t& vacate(std::int64_t& sum, std::vector<std::int64_t>& written, std::size_t id)
{
    written.resize(std::max(written.size(), id + 1));
    sum -= std::exchange(written[id], 0);
    return written[id];
}

} // namespace

void CatalogWriter::write(Database& database, Checksums& sums, const CatalogChanges& changes)
{
    writeInfo(database, sums, changes.info);
    for (const std::string& name : changes.names)
        sums.insert(database, Checked::Names, "INSERT INTO names VALUES (?, ?)", m_nameCount++, name);
    for (const auto& [id, process] : changes.processes) {
        std::int64_t& checksum = vacate(sums[Checked::Processes], m_processes, indexOf(id));
        checksum = sums.insert(database, Checked::Processes,
                               "REPLACE INTO processes VALUES (?, ?, ?, ?, ?, ?, ?)", id, process.pid,
                               process.parent, process.name, process.command, process.start, process.end);
    }
    for (const auto& [id, thread] : changes.threads) {
        std::int64_t& checksum = vacate(sums[Checked::Threads], m_threads, indexOf(id));
        checksum = sums.insert(database, Checked::Threads,
                               "REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)", id, thread.process,
                               thread.tid, thread.kernelName, thread.probeName, thread.start, thread.end);
    }
    for (const Track& track : changes.tracks) {
        sums.insert(database, Checked::Tracks, "INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    m_trackCount++, keyOf(track.role), keyOf(track.shape), keyOf(track.source), track.process,
                    track.thread, track.cpu, track.name);
    }
    for (const Lane& lane : changes.lanes) {
        m_lanes.push_back({lane.track, lane.depth});
        writeTotal(database, sums, LaneId(m_lanes.size() - 1), {});
    }
    for (const Gap& gap : changes.gaps)
        writeGap(database, sums, gap);
    for (const auto& [track, spans] : changes.openSpans)
        writeOpenSpans(database, sums, track, spans);
    writeStacks(database, sums, changes.stacks);
}

void CatalogWriter::writeOpenSpans(Database& database, Checksums& sums, TrackId track,
                                   std::span<const OpenSpan> spans)
{
    database.run("DELETE FROM open_spans WHERE track = ?", track);
    std::int64_t& checksum = vacate(sums[Checked::OpenSpans], m_openSpans, indexOf(track));
    for (int position = 0; const OpenSpan& span : spans) {
        const Event& event = span.event;
        checksum += sums.insert(
            database, Checked::OpenSpans, "INSERT INTO open_spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", track,
            position++, span.depth, event.start,
            event.end == Forever ? std::nullopt : std::optional{event.end}, event.name, event.tag,
            event.value == NoValue ? std::nullopt : std::optional{event.value});
    }
}

void CatalogWriter::writeTotal(Database& database, Checksums& sums, LaneId id, const Summary& total)
{
    WrittenLane& lane = m_lanes[indexOf(id)];
    sums[Checked::Lanes] -= lane.checksum;
    lane.checksum = sums.insert(
        database, Checked::Lanes, "REPLACE INTO lanes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
        lane.track, lane.depth, total.count, total.start, total.end, total.busy, total.longest,
        total.longestName, total.min, total.max, total.sum, total.last);
}

void CatalogWriter::writeInfo(Database& database, Checksums& sums, const SessionInfo& info)
{
    if (m_identity.empty()) {
        m_identity = identityOf(::getpid());
        database.run("REPLACE INTO session (id, recorder_pid, recorder_identity) VALUES (0, ?, ?)",
                     ::getpid(), m_identity);
    }
    writeSessionRow(database, sums, info);
    if (info.facts != m_written.facts)
        writeFacts(database, sums, info);
    if (info.sources != m_written.sources) {
        sums.empty(database, Checked::Sources);
        for (const SourceStatus& source : info.sources)
            sums.insert(database, Checked::Sources, "INSERT INTO sources VALUES (?, ?, ?, ?)", source.name,
                        keyOf(source.availability), source.detail, source.remedy);
    }
    if (info.notes != m_written.notes) {
        sums.empty(database, Checked::Notes);
        for (const std::string& note : info.notes)
            sums.insert(database, Checked::Notes, "INSERT INTO notes VALUES (?)", note);
    }
    if (info.nodes != m_written.nodes) {
        sums.empty(database, Checked::Nodes);
        for (const auto& [name, node] : info.nodes)
            sums.insert(database, Checked::Nodes, "INSERT INTO nodes VALUES (?, ?, ?)", name, node.group,
                        fmt::to_string(fmt::join(node.edges, " ")));
    }
    if (info.deadlines != m_written.deadlines)
        writeDeadlines(database, sums, info);
    m_written = info;
}

void CatalogWriter::writeEnd(Database& database, Checksums& sums, Nanos end)
{
    m_written.range.end = end;
    writeSessionRow(database, sums, m_written);
}

void writeFacts(Database& database, Checksums& sums, const SessionInfo& info)
{
    sums.empty(database, Checked::Facts);
    for (const auto& [name, value] : info.facts)
        sums.insert(database, Checked::Facts, "INSERT INTO facts VALUES (?, ?)", name, value);
}

void writeDeadlines(Database& database, Checksums& sums, const SessionInfo& info)
{
    sums.empty(database, Checked::Deadlines);
    for (const auto& [name, deadline] : info.deadlines)
        sums.insert(database, Checked::Deadlines, "INSERT INTO deadlines VALUES (?, ?, ?)", name,
                    deadline.limit, deadline.period);
}

void writeGap(Database& database, Checksums& sums, const Gap& gap)
{
    sums.insert(database, Checked::Gaps, "INSERT INTO gaps VALUES (?, ?, ?, ?, ?, ?)", keyOf(gap.source),
                gap.thread, gap.range.begin, gap.range.end, keyOf(gap.reason), gap.lostEvents);
}

void writeDropped(Database& database, Checksums& sums, TimeRange range)
{
    std::int64_t replaced = 0;
    TimeRange old;
    for (SummedRows row{replaced, database,
                        "SELECT start_ns, end_ns FROM dropped WHERE start_ns BETWEEN ? AND ?", range.begin,
                        range.end};
         row.next();)
        row.read(old.begin, old.end);
    sums[Checked::Dropped] -= replaced;
    database.run("DELETE FROM dropped WHERE start_ns BETWEEN ? AND ?", range.begin, range.end);
    sums.insert(database, Checked::Dropped, "INSERT INTO dropped VALUES (?, ?)", range.begin, range.end);
}

void writeEarlyEnd(Database& database, Checksums& sums, const std::string& note)
{
    SessionInfo info = readSessionRow(database, sums);
    info.state = SessionState::Complete;
    writeSessionRow(database, sums, info);
    sums.insert(database, Checked::Notes, "INSERT INTO notes VALUES (?)", note);
}

Catalog readCatalog(Database& database)
{
    const Checksums stored{database};
    Checksums found;
    Catalog catalog;
    catalog.info = readInfo(database, found);
    if (Checksums::areIn(database) || hasTable(database, "deadlines"))
        readDeadlines(database, found, catalog.info.deadlines);
    if (Checksums::areIn(database) || hasTable(database, "dropped"))
        readDropped(database, found, catalog.dropped);
    catalog.stackCount = countStacks(database);
    readNewRows(database, found[Checked::Names], "SELECT id, text FROM names WHERE id >= ? ORDER BY id",
                catalog.names, [](SummedRows& row, auto& id, std::string& name) { row.read(id, name); });
    readNewRows(
        database, found[Checked::Processes],
        "SELECT id, pid, parent, name, command, start_ns, end_ns FROM processes WHERE id >= ? ORDER BY id",
        catalog.processes, [](SummedRows& row, auto& id, Process& process) {
            row.read(id, process.pid, process.parent, process.name, process.command, process.start,
                     process.end);
        });
    readNewRows(database, found[Checked::Threads],
                "SELECT id, process, tid, kernel_name, probe_name, start_ns, end_ns FROM threads WHERE id >= "
                "? ORDER BY id",
                catalog.threads, [](SummedRows& row, auto& id, Thread& thread) {
                    row.read(id, thread.process, thread.tid, thread.kernelName, thread.probeName,
                             thread.start, thread.end);
                });
    readNewRows(
        database, found[Checked::Tracks],
        "SELECT id, role, shape, source, process, thread, cpu, name FROM tracks WHERE id >= ? ORDER BY id",
        catalog.tracks, readTrack);
    readNewRows(database, found[Checked::Lanes],
                "SELECT id, track, depth, count, start_ns, end_ns, busy_ns, longest_ns, "
                "longest_name, min, max, sum, last FROM lanes WHERE id >= ? ORDER BY id",
                catalog.lanes, readLane);
    readOpenSpans(database, found, catalog.openSpans);
    readGaps(database, found, catalog.gaps);

    stored.verify(found, Checked::Session, Checked::Gaps);
    for (const std::string_view table : stored.edited())
        catalog.info.notes.push_back(
            fmt::format("Another program has edited the table '{}', so it is not checked.", table));
    return catalog;
}

} // namespace dwell
