#pragma once

#include <cstdint>

namespace dwell {

// Throws Error if so few bytes have been unpacked to so many that they can be no trace. Traces shrink to a
// tenth, or to a hundredth at best, because their times differ; a run of one byte shrinks to a thousandth.
void checkExpansion(std::int64_t packedBytes, std::int64_t unpackedBytes);

} // namespace dwell
