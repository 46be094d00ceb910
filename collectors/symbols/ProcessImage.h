#pragma once

#include "collectors/symbols/Mapping.h"
#include "collectors/symbols/elf/Fields.h"

#include <vector>

namespace dwell {

// The executable ranges in the text of /proc/PID/maps.
std::vector<Mapping> parseMappings(std::string_view maps);

// Puts together the loaded parts of a mapped file from the process's memory: its code, unwind tables, build
// id and exported names. That is all that an ordinary user can get of a deleted library. Empty on failure.
std::vector<std::byte> copyLoadedFile(int pid, const Mapping& mapping);

// The kernel gives the same one to all processes of a word size.
std::vector<std::byte> copyVdso(int pid, const Mapping& mapping);

} // namespace dwell
