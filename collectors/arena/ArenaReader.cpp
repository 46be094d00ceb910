#include "collectors/arena/ArenaReader.h"

namespace dwell {
namespace {

bool isLive(std::uint32_t state)
{
    return state % DWELL_SLOT_PHASES == DWELL_SLOT_LIVE;
}

void discard(Arena& arena, dwell_slot& slot, std::uint32_t head, std::size_t& blockBudget)
{
    followChain(arena, slot, head, blockBudget, [](std::span<const char>) { return true; });
}

} // namespace

ArenaReader::ArenaReader(std::unique_ptr<Arena> arena, const Context& context, bool takesAll)
    : m_arena{std::move(arena)},
      m_context{context},
      m_view{*m_arena, context.clock},
      m_controls{*m_arena, context.tracks.builder},
      m_takesAll{takesAll}
{
    // A recorder that was killed leaves the gate open and the pool full.
    m_arena->closeGate();
    std::size_t blockBudget = m_arena->blockCount();
    for (dwell_slot& slot : std::span{m_arena->header().slots, m_arena->slotsUsed()})
        discard(*m_arena, slot, load(slot.head), blockBudget);
    if (context.config)
        m_config.emplace(*m_arena, *context.config,
                         takesAll ? AppliedConfig::Afterwards::Keep : AppliedConfig::Afterwards::Restore);
    m_view.openedAt = readBothClocks();
    m_lastCommit = m_intervalStart = m_view.openedAt.time;
    m_arena->openGate(context.clock.has_value());
}

bool ArenaReader::isUnused() const
{
    return std::ranges::none_of(m_watches,
                                [](const Watch& watch) { return isLive(watch.state) && !watch.isDead; });
}

void ArenaReader::readHeads(Nanos now, bool isLast)
{
    if (!isLast)
        checkHeader(now);
    if (!m_isHeaderSpoiled)
        m_watches.resize(std::max(m_watches.size(), m_arena->slotsUsed()));
    const std::span slots{m_arena->header().slots, m_watches.size()};
    for (std::size_t index = 0; index < slots.size(); ++index) {
        Watch& watch = m_watches[index];
        dwell_slot& slot = slots[index];
        if (const std::uint32_t state = load(slot.state); state != watch.state) {
            // A claim only ever raises it.
            if (watch.reader && state < watch.state)
                reportDamage({m_lastCommit, now});
            retire(watch, now);
            watch = {.state = state, .firstSeen = now};
        }
        if (!isLive(watch.state))
            continue;
        watch.isDead = dwell_slot_is_dead(&slot) != 0;
        watch.isInEpoch = load(slot.epoch) == m_arena->epoch();
        watch.head = load(slot.head);
        watch.entered = std::max(Nanos(load(slot.entered) % Forever), m_view.openedAt.time);
        // A thread that is idle throughout still has a name to give.
        if (!watch.reader && !watch.isStranger && (watch.isInEpoch || !watch.isDead) && !m_isHeaderSpoiled)
            identify(watch, slot, now, isLast);
    }
}

void ArenaReader::identify(Watch& watch, dwell_slot& slot, Nanos now, bool isLast)
{
    // Long enough for the other sources to report a new process, and too short to fill the pool.
    constexpr Nanos Patience = 60 * Millisecond;
    const Nanos time = watch.isInEpoch ? watch.entered : now;
    auto owner = m_context.owners.identify(slot, std::min(time, monotonicNow()), m_takesAll);
    const auto* doubt = std::get_if<SlotOwners::Doubt>(&owner);
    if (doubt != nullptr && !watch.isDead && !isLast && now - watch.firstSeen < Patience)
        return;
    if (doubt != nullptr && (*doubt == SlotOwners::Doubt::Stranger || !watch.isInEpoch)) {
        watch.isStranger = true;
        return;
    }
    const ThreadId thread =
        doubt != nullptr ? m_context.owners.addForeign(slot, std::min(time, now)) : std::get<ThreadId>(owner);
    watch.reader = std::make_unique<SlotReader>(m_context.tracks, m_view, slot, thread);
    m_processes.insert(m_context.tracks.builder.thread(thread).process);
}

void ArenaReader::drain(Nanos now)
{
    if (!m_isHeaderSpoiled) {
        readNodes();
        readDeadlines();
    }
    std::size_t blockBudget = m_arena->blockCount();
    const auto drainAt = [&](std::size_t index) {
        drainSlot(m_watches[index], m_arena->header().slots[index], blockBudget, now);
    };
    // The dead first, by age, so that a thread's zones from after an exec can follow those from before.
    std::vector<std::size_t> dead;
    for (std::size_t index = 0; index < m_watches.size(); ++index) {
        if (m_watches[index].isDead)
            dead.push_back(index);
    }
    std::ranges::sort(dead, {}, [this](std::size_t index) { return m_watches[index].entered; });
    std::ranges::for_each(dead, drainAt);
    for (std::size_t index = 0; index < m_watches.size(); ++index) {
        if (isLive(m_watches[index].state) && !m_watches[index].isDead)
            drainAt(index);
    }
    if (load(m_arena->header().pool_is_empty) != 0)
        store(m_arena->header().pool_is_empty, 0);
    if (!m_isHeaderSpoiled)
        readControls(now);
}

void ArenaReader::readControls(Nanos now)
{
    const std::vector<ControlChange> changes = m_controls.read(now);
    for (const ControlChange& change : changes) {
        if (change.kind == ControlChange::Switch && change.target.scope != ControlTarget::Zone)
            interrupt(change);
    }
    // A reset cuts the metrics' interval in two, so that no call falls on the wrong side of it.
    if (std::ranges::find(changes, ControlChange::Reset, &ControlChange::kind) != changes.end())
        pollMetrics(now);
    m_controls.acknowledge();
}

// Marks and stamps from either side of a pause do not belong together.
void ArenaReader::interrupt(const ControlChange& change)
{
    ProbeTracks& tracks = m_context.tracks;
    for (const ProcessId process : m_processes)
        tracks.requests.notePause(process, tracks.builder.intern(change.target.name), change.time);
    if (change.target.scope != ControlTarget::Everything)
        return;
    for (auto& [key, series] : tracks.series) {
        if (std::get<Role>(key) == Role::Frames && m_processes.contains(std::get<ProcessId>(key)))
            series.interruptFrame(change.time);
    }
}

void ArenaReader::drainSlot(Watch& watch, dwell_slot& slot, std::size_t& blockBudget, Nanos now)
{
    if (watch.reader)
        watch.reader->readName();
    if (watch.isInEpoch && watch.reader)
        watch.reader->drain(watch.head, blockBudget, now);
    else if (watch.isInEpoch && watch.isStranger)
        discard(*m_arena, slot, watch.head, blockBudget);
    if (!watch.isDead)
        return;

    retire(watch, now);
    // Probes take over the dead slots of other epochs by themselves, and all of them once the gate is closed.
    std::uint32_t expected = watch.state;
    const std::uint32_t free = watch.state - DWELL_SLOT_LIVE;
    if (!watch.isInEpoch || !__atomic_compare_exchange_n(&slot.state, &expected, free + DWELL_SLOT_CLAIMED,
                                                         false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return;
    freeCells(*m_arena, slot);
    for (std::uint32_t* position : {&slot.head, &slot.stack, &slot.table_block})
        m_arena->freeBlockAt(__atomic_exchange_n(position, 0, __ATOMIC_ACQ_REL));
    store(slot.state, free);
    watch = {.state = free};
}

void ArenaReader::retire(Watch& watch, Nanos now)
{
    if (!watch.reader)
        return;
    const ThreadId thread = watch.reader->thread();
    SessionBuilder& builder = m_context.tracks.builder;
    if (m_context.owners.isForeign(thread))
        builder.editThread(thread).end = now;
    watch.reader->pollMetrics(m_intervalStart);
    watch.reader->close(std::min(now, builder.thread(thread).end.value_or(now)));
    watch.reader.reset();
}

void ArenaReader::readNodes()
{
    dwell_arena& header = m_arena->header();
    if (const std::uint32_t changes = load(header.node_changes);
        std::exchange(m_nodeChanges, changes) == changes)
        return;
    SessionBuilder& builder = m_context.tracks.builder;
    if (const std::uint32_t period = load(header.period_ms); period != 0)
        builder.info().facts.try_emplace("period", std::to_string(period) + "ms");
    const auto nameOf = [&](const std::uint32_t& id) {
        return builder.intern(m_arena->name(load(id)).value_or(""));
    };
    for (const dwell_node& shared :
         std::span{header.nodes, std::min<std::size_t>(load(header.nodes_used), DWELL_NODE_COUNT)}) {
        if (load(shared.definition) != DWELL_DEFINED)
            continue;
        MetricNode node{nameOf(shared.group),
                        {shared.edges, shared.edges + load(shared.edge_count) % (DWELL_MOST_EDGES + 1)}};
        if (std::ranges::adjacent_find(node.edges, std::greater_equal{}) == node.edges.end())
            builder.info().nodes.try_emplace(nameOf(shared.name), std::move(node));
    }
}

// A deadline that was given to the recorder wins over the program's.
void ArenaReader::readDeadlines()
{
    const dwell_arena& header = m_arena->header();
    SessionBuilder& builder = m_context.tracks.builder;
    if (load(header.deadlines_overflowed) != 0)
        builder.addNote("The program set more than " + countOf(DWELL_DEADLINE_COUNT, "deadline") +
                        "; the rest were ignored.");
    if (const std::uint32_t changes = load(header.deadline_changes);
        std::exchange(m_deadlineChanges, changes) == changes)
        return;
    for (const dwell_deadline& shared : header.deadlines) {
        const auto text = load(shared.is_set) != 0 ? m_arena->name(load(shared.name)) : std::nullopt;
        if (!text)
            continue;
        const NameId name = builder.intern(*text);
        const Nanos period = load(shared.period);
        const Deadline deadline{load(shared.limit), period == 0 ? std::nullopt : std::optional{period}};
        if (!deadline.isSound()) {
            builder.addNote("The program's deadline for " + *text +
                            " is not between 1 ns and a year, and was ignored.");
        } else if (m_ownDeadlines.contains(name) || !builder.info().deadlines.contains(name)) {
            m_ownDeadlines.insert(name);
            builder.setDeadline(name, deadline);
        }
    }
}

void ArenaReader::pollMetrics(Nanos next)
{
    for (const Watch& watch : m_watches) {
        if (watch.reader)
            watch.reader->pollMetrics(m_intervalStart);
    }
    m_intervalStart = std::max(m_intervalStart, next);
}

Nanos ArenaReader::unreadSince() const
{
    Nanos earliest = Forever;
    for (const Watch& watch : m_watches) {
        if (watch.isInEpoch && !watch.reader && !watch.isStranger && !watch.isDead && !m_isHeaderSpoiled)
            earliest = std::min(earliest, std::max(watch.entered, watch.firstSeen - Second));
    }
    return earliest;
}

void ArenaReader::reportSlotless(Nanos now)
{
    const std::uint64_t dropped = load(m_arena->header().dropped_without_slot) % (std::uint64_t{1} << 48);
    if (dropped > m_droppedWithoutSlot) {
        m_context.tracks.builder.addGap({Source::Probe,
                                         std::nullopt,
                                         {m_lastCommit, now},
                                         GapReason::OverLimit,
                                         std::int64_t(dropped - m_droppedWithoutSlot)});
        m_droppedWithoutSlot = dropped;
    }
    m_lastCommit = now;
}

// Nothing can be trusted to arrive from then on, so the gap is taken up again at the end.
void ArenaReader::reportDamage(TimeRange range)
{
    if (m_damagedAt)
        return;
    m_context.tracks.builder.addGap({.range = range, .reason = GapReason::Damaged});
    m_damagedAt = range.end;
}

void ArenaReader::checkHeader(Nanos now)
{
    m_isHeaderSpoiled = m_isHeaderSpoiled || !m_arena->isIntact();
    if (m_isHeaderSpoiled)
        reportDamage({m_lastCommit, now});
}

void ArenaReader::prepareCommit(Nanos now)
{
    for (const Watch& watch : m_watches) {
        if (watch.reader)
            watch.reader->prepareCommit(now);
    }
    reportSlotless(now);
}

void ArenaReader::close(Nanos end)
{
    for (Watch& watch : m_watches)
        retire(watch, end);
    reportSlotless(end);
    if (const auto since = std::exchange(m_damagedAt, std::nullopt); since && *since < end)
        reportDamage({*since, end});
}

} // namespace dwell
