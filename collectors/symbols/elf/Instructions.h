#pragma once

#include "collectors/symbols/elf/Fields.h"
#include "collectors/symbols/elf/Registers.h"

// The little that stacks need to know about machine code.
namespace dwell {

struct Instruction {
    enum class Kind {
        Plain,
        Call,
        Branch,  // may go to its target
        Jump,    // goes to its target, or returns
        Pause,   // pause, yield or wfe: there only to wait
        Barrier, // isb, which waits in some loops
    };

    unsigned size = 0;
    Kind kind = Kind::Plain;
    std::optional<std::int64_t> distance; // of the target from this instruction's start
};

// The first in `code`. Nothing if it is cut off, or on 32-bit Arm.
std::optional<Instruction> decodeInstruction(Architecture architecture, ByteSpan code);

// The call that `code` ends with, if it can be read so.
std::optional<Instruction> findEndingCall(Architecture architecture, ByteSpan code);

// How far the stack pointer is below the frame pointer, after this much of an x86-64 function has run.
// Nothing if that varies.
std::optional<std::uint32_t> measureFrame(ByteSpan code);

} // namespace dwell
