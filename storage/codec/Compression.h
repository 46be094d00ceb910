#pragma once

#include "storage/codec/Bytes.h"

namespace dwell {

// Unpacked. A frame that claims more is damaged.
constexpr std::size_t LargestBlob = std::size_t{128} << 20;

// One zstd frame with a checksum. A block ends at each of the `cuts`, so each part gets its own entropy code.
Blob compress(ByteView plain, std::span<const std::size_t> cuts = {});

// Valid until this thread's next call. Throws Error if the frame is damaged.
ByteView decompress(ByteView packed);

} // namespace dwell
