#pragma once

#include "core/base/WorkQueue.h"
#include "core/merge/MergeSink.h"
#include "storage/writer/CommitWriter.h"
#include "storage/writer/SessionWriter.h"

namespace dwell {

// The inside of a SessionWriter: one thread that compresses, and one that writes.
class WritePipeline : public MergeSink {
public:
    WritePipeline(const std::string& path, bool mayReplace, const Retention& retention,
                  SessionWriter::Feed feed);

    void append(LaneId lane, const Track& track, Events events) override;
    void setDeadline(NameId name, const Deadline& deadline) override;
    void commit(CatalogChanges changes) override;

    // These three are not for a session that is bounded itself.
    void addRemains(LaneId lane, const Track& track, Remains remains) override;
    void appendDropped(LaneId lane, const Track& track, int level, Outline outline) override;
    void addDroppedRange(TimeRange range) override;

    void waitUntilStored();
    const CommitWriter& file() const { return m_file; }

private:
    SessionEncoder::Totals endStep(bool isLast);
    void write(Block block);

    const Retention m_retention;
    const bool m_isImport;
    std::int64_t m_stepBytes = 0;
    MissFinder m_misses;
    // Each uses those above it, so they must go in the reverse order.
    CommitWriter m_file;
    WorkQueue m_writing{"dwell-write", std::size_t(m_isImport ? 2 : 24) << 20};
    SessionEncoder m_encoder{[this](Block block) { write(std::move(block)); },
                             std::size_t(m_isImport ? 8 : 32) << 20};
    WorkQueue m_encoding{"dwell-compress", std::size_t(m_isImport ? 10 : 80) << 20};
};

} // namespace dwell
