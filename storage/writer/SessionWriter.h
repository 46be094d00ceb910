#pragma once

#include "core/builders/Sink.h"
#include "storage/session/Retention.h"

#include <memory>

namespace dwell {

// Writes a session file. One thread compresses and another writes, so a slow disk does not hold up the
// caller. The file appears under its name with the first commit, whole; until then an existing file is
// untouched, and a writer that is destroyed leaves nothing behind.
class SessionWriter : public Sink {
public:
    // A recording must not wait, so much of it may queue up in memory. An import can.
    enum class Feed { Recording, Import };

    // Throws Error if the file exists and may not be replaced, or cannot be made.
    SessionWriter(const std::string& path, bool mayReplace, const Retention& retention = {},
                  Feed feed = Feed::Recording);
    ~SessionWriter() override;

    void append(LaneId lane, const Track& track, Events events) override;
    void setDeadline(NameId name, const Deadline& deadline) override;
    void commit(CatalogChanges changes) override;

    // Returns when readers can see every commit so far.
    void waitUntilStored();

    // Why the next commit should be the last, once there is little room left. A writer that goes on ends the
    // session at the last commit that fits, and throws Error.
    std::optional<std::string> reasonToStop() const;
    // The sentences that it added to the session's notes, on what it dropped.
    std::vector<std::string> notes() const;

private:
    class Pipeline;
    std::unique_ptr<Pipeline> m_pipeline;
};

} // namespace dwell
