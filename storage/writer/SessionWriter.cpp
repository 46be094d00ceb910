#include "storage/writer/SessionWriter.h"

#include "storage/writer/WritePipeline.h"

namespace dwell {

class SessionWriter::Pipeline final : public WritePipeline {
public:
    using WritePipeline::WritePipeline;
};

SessionWriter::SessionWriter(const std::string& path, bool mayReplace, const Retention& retention, Feed feed)
    : m_pipeline{std::make_unique<Pipeline>(path, mayReplace, retention, feed)}
{
}

SessionWriter::~SessionWriter() = default;

void SessionWriter::append(LaneId lane, const Track& track, Events events)
{
    m_pipeline->append(lane, track, std::move(events));
}

void SessionWriter::setDeadline(NameId name, const Deadline& deadline)
{
    m_pipeline->setDeadline(name, deadline);
}

void SessionWriter::commit(CatalogChanges changes)
{
    m_pipeline->commit(std::move(changes));
}

void SessionWriter::waitUntilStored()
{
    m_pipeline->waitUntilStored();
}

std::optional<std::string> SessionWriter::reasonToStop() const
{
    return m_pipeline->file().reasonToStop();
}

std::vector<std::string> SessionWriter::notes() const
{
    return m_pipeline->file().notes();
}

} // namespace dwell
