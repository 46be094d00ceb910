#pragma once

#include "collectors/symbols/elf/ElfFile.h"

namespace dwell {

// Whether the instruction that has a byte at this address only waits: it is on the shortest way from a pause
// back to that pause, and that way is short. A pause and the instruction after it, where its samples land,
// count in a loop of any length.
bool isInSpinLoop(const ElfFile& file, std::uint64_t address);

} // namespace dwell
