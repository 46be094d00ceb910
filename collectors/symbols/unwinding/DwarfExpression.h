#pragma once

#include "collectors/symbols/elf/Fields.h"
#include "collectors/symbols/elf/Registers.h"

#include <elfutils/libdw.h>

namespace dwell {

// The part of a thread's stack that was copied.
struct StackCopy {
    std::uint64_t begin = 0;
    ByteSpan bytes;
    unsigned wordSize = 8;

    std::optional<std::uint64_t> wordAt(std::uint64_t address) const
    {
        if (wordSize == 8)
            return fieldIfAt<std::uint64_t>(bytes, address - begin);
        return fieldIfAt<std::uint32_t>(bytes, address - begin);
    }
};

// The value that an unwind table's expression leaves. Nothing if it needs what was not copied.
std::optional<std::uint64_t> evaluate(std::span<const Dwarf_Op> expression, const Registers& registers,
                                      const StackCopy& stack, std::uint64_t frameAddress = 0);

} // namespace dwell
