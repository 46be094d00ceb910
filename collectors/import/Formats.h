#pragma once

#include <span>
#include <string_view>

namespace dwell {

class ImportContext;
class TraceInput;

struct TraceFormat {
    // A recognizer sees this many of the unpacked bytes, or all if there are fewer.
    static constexpr std::size_t StartBytes = std::size_t{256} << 10;

    std::string_view name;
    bool (*recognizes)(std::string_view start);
    // Throws Error if nothing can be imported.
    void (*import)(TraceInput& input, ImportContext& context);
};

// In the order in which they are tried: those with the surest signs first.
std::span<const TraceFormat> traceFormats();

#define DWELL_FORMAT(name, recognizer, importer)                                                             \
    bool recognizer(std::string_view start);                                                                 \
    void importer(TraceInput& input, ImportContext& context);
#include "collectors/import/Formats.def"
#undef DWELL_FORMAT

} // namespace dwell
