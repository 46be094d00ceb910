#include "storage/writer/WritePipeline.h"

#include "storage/codec/TreeCodec.h"

namespace dwell {
namespace {

constexpr std::size_t CommitBytes = std::size_t{64} << 10;
constexpr std::int64_t StepsInFile = 32;

} // namespace

WritePipeline::WritePipeline(const std::string& path, bool mayReplace, const Retention& retention,
                             SessionWriter::Feed feed)
    : m_retention{retention},
      m_isImport{feed == SessionWriter::Feed::Import},
      m_file{path, mayReplace, retention}
{
}

void WritePipeline::append(LaneId lane, const Track& track, Events events)
{
    const std::size_t bytes = events.byteSize();
    m_encoding.push(bytes, [this, lane, track, events = std::move(events)] {
        m_encoder.append(lane, track, events);
        if (m_retention.isBounded())
            m_misses.add(lane, track, events);
        if (m_retention.mostBytes && m_stepBytes > *m_retention.mostBytes / StepsInFile)
            m_writing.push(0, [this, totals = endStep(false)] { m_file.endStep(totals); });
    });
}

void WritePipeline::setDeadline(NameId name, const Deadline& deadline)
{
    m_encoding.push(0, [this, name, deadline] { m_misses.setDeadline(name, deadline); });
}

void WritePipeline::commit(CatalogChanges changes)
{
    const bool isLast = changes.info.state != SessionState::Recording;
    m_encoding.push(CommitBytes, [this, isLast, changes = std::move(changes)]() mutable {
        SessionEncoder::Totals totals = endStep(isLast);
        m_writing.push(CommitBytes, [this, changes = std::move(changes), totals = std::move(totals),
                                     incidents = m_misses.take()]() mutable {
            m_file.commit(std::move(changes), std::move(totals), incidents);
        });
        m_writing.start();
    });
    m_encoding.start();
    if (isLast)
        waitUntilStored();
}

void WritePipeline::addRemains(LaneId lane, const Track& track, Remains remains)
{
    m_encoding.push(CommitBytes, [this, lane, track, remains = std::move(remains)] {
        m_encoder.addRemains(lane, track, remains);
        m_writing.push(CommitBytes,
                       [this, lane, indexes = remains.indexes, data = encodeCohorts(remains.cohorts)] {
                           m_file.putRemains(lane, indexes, data);
                       });
    });
}

void WritePipeline::appendDropped(LaneId lane, const Track& track, int level, Outline outline)
{
    const std::size_t bytes = outline.cells.size() * sizeof(Summary);
    m_encoding.push(bytes, [this, lane, track, level, outline = std::move(outline)] {
        m_encoder.appendDropped(lane, track, level, outline);
    });
}

void WritePipeline::addDroppedRange(TimeRange range)
{
    m_writing.push(0, [this, range] { m_file.putDropped(range); });
}

void WritePipeline::waitUntilStored()
{
    m_encoding.waitUntilIdle();
    m_writing.waitUntilIdle();
}

SessionEncoder::Totals WritePipeline::endStep(bool isLast)
{
    SessionEncoder::Totals totals = m_encoder.commit(isLast);
    m_stepBytes = 0;
    return totals;
}

void WritePipeline::write(Block block)
{
    const std::size_t bytes = sizeof(Block) + block.data.size();
    m_stepBytes += std::int64_t(bytes);
    m_writing.push(bytes, [this, block = std::move(block)]() mutable { m_file.put(std::move(block)); });
}

} // namespace dwell
