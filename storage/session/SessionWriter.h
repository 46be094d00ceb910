#pragma once

#include "core/builders/Sink.h"

#include <memory>

namespace dwell {

// Writes a session file. One thread compresses and another writes, so a slow disk does not hold up the
// caller. The file appears under its name with the first commit, whole; until then an existing file is
// untouched, and a writer that is destroyed leaves nothing behind.
class SessionWriter : public Sink {
public:
    // Throws Error if the file exists and may not be replaced, or cannot be made.
    SessionWriter(const std::string& path, bool mayReplace);
    ~SessionWriter() override;

    void append(LaneId lane, const Track& track, Events events) override;
    void commit(CatalogChanges changes) override;

    // Returns when readers can see every commit so far.
    void waitUntilStored();

private:
    class Pipeline;
    std::unique_ptr<Pipeline> m_pipeline;
};

} // namespace dwell
