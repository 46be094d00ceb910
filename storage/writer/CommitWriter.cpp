#include "storage/writer/CommitWriter.h"

#include "storage/session/BlockTables.h"

#include <utility>

namespace dwell {
namespace {

constexpr std::int64_t RowBytes = 64;

std::string describeStop(const std::string& cause)
{
    return "The recording stopped early because " + cause + ".";
}

} // namespace

CommitWriter::CommitWriter(const std::string& path, bool mayReplace, const Retention& retention)
    : m_file{path, mayReplace, retention}
{
    if (retention.isBounded())
        m_pruner.emplace(m_file, retention);
}

template <typename Write>
void CommitWriter::whileThereIsRoom(Write write)
{
    const auto giveUp = [this](const std::string& cause) {
        const bool isComplete = m_file.isPublished() && m_file.closeEarly(describeStop(cause));
        const std::lock_guard lock{m_mutex};
        m_reasonToStop = isComplete ? std::optional{describeStop(cause)} : std::nullopt;
        throw Error{"'" + m_file.path() + "' cannot grow: " + cause, "give it more room"};
    };
    try {
        write();
    } catch (const OutOfRoom& error) {
        giveUp(error.what());
    } catch (const SqliteError& error) {
        if (error.kind != SqliteError::Kind::Room || !m_file.isPublished())
            throw;
        giveUp("a write failed, as on a full disk or past a quota");
    }
}

void CommitWriter::put(Block block)
{
    if (m_pruner)
        m_steps.back().blocks.push_back(std::move(block));
    else
        whileThereIsRoom([&] { m_file.put(block); });
}

void CommitWriter::putRemains(LaneId lane, IndexRange indexes, ByteView data)
{
    writeRemains(m_file.database(), m_file.sums(), lane, indexes, data);
}

void CommitWriter::putDropped(TimeRange range)
{
    writeDropped(m_file.database(), m_file.sums(), range);
}

void CommitWriter::endStep(SessionEncoder::Totals totals)
{
    m_steps.back().totals = std::move(totals);
    m_steps.emplace_back();
}

void CommitWriter::commit(CatalogChanges changes, SessionEncoder::Totals totals,
                          std::span<const Incident> incidents)
{
    whileThereIsRoom([&] {
        const bool isLast = changes.info.state != SessionState::Recording;
        if (const auto reason = reasonToStop(); reason && isLast)
            changes.info.notes.push_back(*reason);
        if (m_pruner) {
            m_steps.back().totals = std::move(totals);
            commitInSteps(std::move(changes), incidents);
        } else {
            m_catalog.write(m_file.database(), m_file.sums(), changes);
            store(totals);
        }
        if (isLast)
            return m_file.close();
        m_file.commit();
        setReasonToStop(m_pruner && m_pruner->isFull() ? m_file.describeFullness() : m_file.shortage());
    });
}

// Readers may see the file after any block, so the names go first, and the session's new end and state last.
void CommitWriter::commitInSteps(CatalogChanges changes, std::span<const Incident> incidents)
{
    SessionInfo info = changes.info;
    m_pruner->prepare(info, incidents);
    changes.info.state = SessionState::Recording;
    changes.info.range.end = m_end = std::max(m_end, info.range.begin);
    std::ranges::copy(notes(), std::back_inserter(changes.info.notes));
    m_catalog.write(m_file.database(), m_file.sums(), changes);
    m_file.isPublished() ? m_file.commitIfLarge() : m_file.commit();

    for (const Step& step : std::exchange(m_steps, std::vector<Step>(1)))
        store(step);
    m_pruner->dropOld(info.state != SessionState::Recording);

    const std::vector<std::string> own = m_pruner->notes();
    info.notes.insert(info.notes.end(), own.begin(), own.end());
    m_catalog.writeInfo(m_file.database(), m_file.sums(), info);
    m_end = info.range.end;
    const std::lock_guard lock{m_mutex};
    m_notes = own;
}

void CommitWriter::store(const Step& step)
{
    std::int64_t growth = RowBytes * std::ssize(step.totals.zones);
    for (const Block& block : step.blocks)
        growth += block.replaces && !block.isFull ? 0 : RowBytes + std::ssize(block.data);
    m_pruner->makeRoom(growth);
    for (const Block& block : step.blocks) {
        m_file.put(block);
        m_pruner->add(block);
        m_file.commitIfLarge();
    }
    for (const auto& [lane, total] : step.totals.lanes)
        m_end = std::max(m_end, total.end);
    m_catalog.writeEnd(m_file.database(), m_file.sums(), m_end);
    store(step.totals);
}

void CommitWriter::store(const SessionEncoder::Totals& totals)
{
    for (const auto& [lane, total] : totals.lanes) {
        m_catalog.writeTotal(m_file.database(), m_file.sums(), lane, total);
        if (m_pruner)
            m_file.commitIfLarge();
    }
    for (const ZoneTotal& zone : totals.zones) {
        m_file.database().run("INSERT INTO zone_totals VALUES (?, ?, ?, ?, ?, ?)", zone.name, zone.count,
                              zone.total, zone.self, zone.min, zone.max);
        if (m_pruner)
            m_file.commitIfLarge();
    }
}

void CommitWriter::setReasonToStop(const std::optional<std::string>& cause)
{
    const std::lock_guard lock{m_mutex};
    if (cause && !m_reasonToStop)
        m_reasonToStop = describeStop(*cause);
}

std::optional<std::string> CommitWriter::reasonToStop() const
{
    const std::lock_guard lock{m_mutex};
    return m_reasonToStop;
}

std::vector<std::string> CommitWriter::notes() const
{
    const std::lock_guard lock{m_mutex};
    return m_notes;
}

} // namespace dwell
