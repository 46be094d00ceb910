#pragma once

#include "collectors/symbols/AddressSpace.h"

namespace dwell {

enum class Ending {
    Complete,  // at the start of the process or thread
    Truncated, // the copy ended, or nothing says how to go on
    Unmapped,  // at an address that no known mapping covers
};

// Appends the frames, innermost first. `memory` begins at the stack pointer.
Ending unwind(AddressSpace& space, const Registers& registers, ByteSpan memory,
              std::vector<CodeAddress>& frames);

// These edit the stack that begins at frames[first], as RawStack describes.
void dropFramesOf(AddressSpace& space, std::uint64_t library, std::vector<CodeAddress>& frames,
                  std::size_t first);
void restoreLeftCall(AddressSpace& space, std::uint64_t call, std::vector<CodeAddress>& frames,
                     std::size_t first);

} // namespace dwell
