#include "collectors/import/Formats.h"

#include <array>

namespace dwell {

std::span<const TraceFormat> traceFormats()
{
    static constexpr auto all = std::to_array<TraceFormat>({
#define DWELL_FORMAT(name, recognizer, importer) {name, recognizer, importer},
#include "collectors/import/Formats.def"
#undef DWELL_FORMAT
    });
    return all;
}

} // namespace dwell
