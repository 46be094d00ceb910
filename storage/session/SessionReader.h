#pragma once

#include "core/lanes/Snapshot.h"

#include <stop_token>

namespace dwell {

class StoredLanes;

// Opens a session file: finished, still being recorded, or left behind by a recorder that was killed.
class SessionReader {
public:
    // Throws Error, naming the cause and the remedy.
    explicit SessionReader(const std::string& path);

    const std::string& path() const { return m_path; }

    // The session as of its latest commit. Snapshots outlive the reader. Any thread may call this. Call it
    // at least once a second while the state is Recording: it lets the recorder finish the file.
    SnapshotPtr snapshot() const;

    // Writes a copy that stands alone. Whatever happens, `target` is either as before or the whole copy.
    void saveAs(const std::string& target, bool mayReplace, std::stop_token stop = {}) const;

    // On disk, with the write-ahead log of a recording in progress.
    std::int64_t byteSize() const;

    // How many chunks were decoded so far: work done, for tests and benchmarks.
    std::int64_t chunksDecoded() const;

private:
    std::string m_path;
    std::shared_ptr<StoredLanes> m_lanes;
};

} // namespace dwell
