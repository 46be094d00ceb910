#include "collectors/arena/ControlReader.h"

#include <utility>

namespace dwell {

ControlReader::ControlReader(const Arena& arena, SessionBuilder& builder)
    : m_arena{arena}, m_builder{builder}, m_commandsRead{load(arena.header().commands_given)}
{
    readSettings(std::max<Nanos>(builder.info().range.begin, 0));
}

std::vector<ControlChange> ControlReader::read(Nanos now)
{
    const bool isUpToDate = readLog(now);
    // The settings themselves have the last word, since the log can overflow and a configuration bypasses it.
    const dwell_arena& header = m_arena.header();
    if (const std::tuple version{m_commandsRead, load(header.node_changes), load(header.period_ms)};
        isUpToDate && std::exchange(m_version, version) != version)
        readSettings(now);

    for (ControlChange& change : m_news) {
        if (m_lane == nullptr)
            m_lane = &m_builder.lane(m_builder.addTrack({.role = Role::Controls, .shape = Shape::Marks}));
        change.time = std::max(change.time, m_builder.info().range.begin);
        m_lane->appendWithFields({change.time, change.time, m_builder.intern(change.target.name)},
                                 {change.kind, change.target.scope, change.value});
    }
    return std::exchange(m_news, {});
}

void ControlReader::acknowledge()
{
    if (load(m_arena.header().commands_read) != m_commandsRead)
        store(m_arena.header().commands_read, m_commandsRead);
}

bool ControlReader::readLog(Nanos now)
{
    const std::uint32_t given = load(m_arena.header().commands_given);
    if (given - m_commandsRead > DWELL_COMMAND_COUNT) {
        m_builder.addNote(
            "Switches changed faster than the recorder could follow, so some pauses are not noted.");
        m_commandsRead = given - DWELL_COMMAND_COUNT;
    }
    for (; m_commandsRead != given; ++m_commandsRead) {
        const dwell_command& shared = m_arena.header().commands[m_commandsRead % DWELL_COMMAND_COUNT];
        const bool isWritten = load(shared.ticket) == m_commandsRead + 1;
        const dwell_command command = shared;
        // Either passes by the next turn, unless the writer was killed or has another clock.
        if ((!isWritten || command.time > std::uint64_t(now)) && now - m_lastProgress < Second)
            return false;
        if (!isWritten)
            continue;
        for (ControlChange& change : changesOf(m_arena, command)) {
            change.time =
                change.kind == ControlChange::Reset ? now : std::min(std::max(change.time, m_openedAt), now);
            add(std::move(change));
        }
    }
    m_lastProgress = now;
    return true;
}

void ControlReader::readSettings(Nanos time)
{
    const ControlState before = m_state;
    const ControlState after = settingsOf(m_arena);
    add({time, ControlChange::Period, {}, after.period});
    for (const ControlState* state : {&before, &after}) {
        for (const ControlTarget& target : state->off)
            add({time, ControlChange::Switch, target, after.off.contains(target) ? 1 : 0});
        for (const auto& [target, ratio] : state->sampling)
            add({time, ControlChange::Sampling, target,
                 after.sampling.contains(target) ? after.sampling.at(target) : 0});
    }
}

void ControlReader::add(ControlChange change)
{
    if (m_state.apply(change))
        m_news.push_back(std::move(change));
}

} // namespace dwell
