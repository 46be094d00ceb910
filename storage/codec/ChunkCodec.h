#pragma once

#include "core/model/Events.h"
#include "storage/codec/Bytes.h"

namespace dwell {

// From 1 to ChunkSize events of one lane. docs/session-format.md gives the layout.
Blob encodeChunk(const Events& events);

// Throws Error unless the events are in order and their names are below `nameCount`.
Events decodeChunk(ByteView bytes, std::size_t nameCount);

} // namespace dwell
