#pragma once

#include "storage/retention/Pruner.h"
#include "storage/session/CatalogTables.h"
#include "storage/writer/SessionEncoder.h"

#include <mutex>

namespace dwell {

// Puts blocks and commits into the file. Where they do not fit, it ends the session early and throws Error.
class CommitWriter {
public:
    CommitWriter(const std::string& path, bool mayReplace, const Retention& retention);

    void put(Block block);
    // For what other sessions had dropped, when they are merged.
    void putRemains(LaneId lane, IndexRange indexes, ByteView data);
    void putDropped(TimeRange range);
    // A bounded session is stored in steps, and drops what it must between them. The totals match the blocks
    // so far.
    void endStep(SessionEncoder::Totals totals);
    void commit(CatalogChanges changes, SessionEncoder::Totals totals, std::span<const Incident> incidents);

    // Any thread may call these.
    std::optional<std::string> reasonToStop() const;
    std::vector<std::string> notes() const;

private:
    struct Step {
        std::vector<Block> blocks;
        SessionEncoder::Totals totals;
    };

    template <typename Write>
    void whileThereIsRoom(Write write);
    void commitInSteps(CatalogChanges changes, std::span<const Incident> incidents);
    void store(const Step& step);
    void store(const SessionEncoder::Totals& totals);
    void setReasonToStop(const std::optional<std::string>& cause);

    GrowingFile m_file;
    CatalogWriter m_catalog;
    std::optional<Pruner> m_pruner;
    std::vector<Step> m_steps{1}; // wait for their commit, which brings their names and incidents
    Nanos m_end = -Forever;

    mutable std::mutex m_mutex;
    std::optional<std::string> m_reasonToStop;
    std::vector<std::string> m_notes;
};

} // namespace dwell
