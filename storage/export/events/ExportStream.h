#pragma once

#include "core/base/WorkQueue.h"
#include "storage/session/StagedFile.h"

#include <memory>
#include <optional>
#include <utility>

struct gzFile_s;

namespace dwell {

// A file of any size, written on another thread. It replaces its destination only when whole, and never a
// session. "-" is standard output. All of these throw Error.
class ExportStream {
public:
    ExportStream(const std::string& path, bool isGzipped);

    // Append to this, and call spill() between records.
    std::string& text() { return m_text; }
    void spill()
    {
        if (m_text.size() >= BatchBytes) [[unlikely]]
            flush();
    }
    // Returns the size of the file, or 0 for standard output.
    std::int64_t finish();

private:
    static constexpr std::size_t BatchBytes = std::size_t{256} << 10;

    void flush();

    std::string m_path;
    std::optional<StagedFile> m_staged;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file;
    std::string m_text;
    WorkQueue m_writing{"dwell-export", 16 * BatchBytes};
};

} // namespace dwell
