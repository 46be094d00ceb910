#pragma once

#include "core/lanes/LaneStore.h"
#include "core/model/Catalog.h"
#include "storage/session/BlockCache.h"
#include "storage/session/Checksums.h"

#include <array>
#include <atomic>

namespace dwell {

// The reading side of a session file. Only fetching bytes takes the lock; decoding runs in parallel. No
// transaction outlasts a call, because a held one makes the recorder's log grow.
class StoredLanes : public LaneStore {
public:
    explicit StoredLanes(std::string path);

    Catalog readCatalog();
    // For work that takes long. Throws Error if the file has been replaced since it was opened.
    std::unique_ptr<Database> connect() const;

    std::shared_ptr<const Events> chunk(LaneId lane, std::int64_t index, std::size_t eventCount,
                                        Reuse reuse) const override;
    std::shared_ptr<const Page> page(LaneId lane, int level, std::int64_t index,
                                     std::size_t childCount) const override;
    std::optional<Digest> digest(LaneId lane, std::int64_t index) const override;
    std::vector<IndexRange> dropped(LaneId lane, IndexRange indexes) const override;
    std::vector<Remains> remains(LaneId lane, IndexRange indexes) const override;
    std::shared_ptr<const StackTable> stacks(std::size_t count) const override;

    std::int64_t chunksDecoded() const { return m_chunksDecoded; }

private:
    template <typename Read>
    auto withDatabase(Read read) const;
    // Goes on with the file that was opened if another has taken its name, and says whether that happened.
    bool noticeReplacement() const;
    // The blocks whose `first` is in [first, last), in order.
    std::vector<std::pair<std::int64_t, Blob>> fetch(LaneId lane, int level, std::int64_t first,
                                                     std::int64_t last) const;

    // How many of the lane's first events are old, and so may have been dropped.
    std::int64_t oldCount(LaneId lane) const;

    std::string m_path;
    std::pair<std::uint64_t, std::uint64_t> m_fileId;
    mutable std::mutex m_mutex;
    mutable std::unique_ptr<Database> m_database;
    // SQLite finds a file's log by name, so it would apply a replacement's log to this one. The spare
    // connection, which a finished session has, looks for none.
    mutable std::unique_ptr<Database> m_spare;
    // The file as the spare found it. None if the last commits were still in the log, or it has changed
    // since.
    mutable std::optional<std::array<std::int64_t, 4>> m_versionOfSpare;
    mutable bool m_isReplaced = false;
    const bool m_isChecked;
    bool m_isGrowing = true;
    bool m_isRecorderWaiting = false;
    mutable std::atomic<std::size_t> m_nameCount = 0;
    mutable std::atomic<std::int64_t> m_chunksDecoded = 0;
    mutable std::mutex m_stacksMutex;
    mutable std::shared_ptr<const StackTable> m_stacks;
    mutable Checksums m_stackSums;
    mutable BlockCache<Events> m_chunks{std::size_t{128} << 20};
    mutable BlockCache<Page> m_pages{std::size_t{96} << 20};
};

} // namespace dwell
