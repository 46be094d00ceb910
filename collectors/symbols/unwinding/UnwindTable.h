#pragma once

#include "collectors/symbols/elf/Instructions.h"
#include "collectors/symbols/names/DebugFiles.h"
#include "collectors/symbols/names/FunctionRanges.h"
#include "core/base/FlatMap.h"

#include <elfutils/libdw.h>

namespace dwell {

struct AddressKey {
    std::uint64_t address;

    std::uint64_t hash() const { return hashOf(address); }
    bool operator==(const AddressKey&) const = default;
};

// How to get from an instruction to its caller. The frame address is the caller's stack pointer.
struct UnwindRule {
    enum class Kind : std::uint8_t {
        None,    // the file does not say
        Offsets, // nearly all: the frame address is a register plus an offset, and the slots lie around it
        Expressions,  // anything else: `row` has it
        Stub,         // nothing has changed since the call
        SignalReturn, // the kernel's record of an interrupted thread is on top of the stack
        Outermost,
    };

    struct Slot {
        std::uint8_t number;
        std::int16_t offset;
    };

    Kind kind = Kind::None;
    bool isSignalFrame = false;
    std::uint8_t returnRegister = 0;
    std::uint8_t baseRegister = 0;
    std::uint8_t savedCount = 0;
    std::int32_t baseOffset = 0;
    std::array<Slot, 12> saved{};
    Dwarf_Frame* row = nullptr;
};

// Asks libdw about each address once, and keeps the answer in a form that takes nanoseconds to apply.
class UnwindTable {
public:
    UnwindTable(std::unique_ptr<ElfFile> file, DebugFiles debugFiles);
    UnwindTable(const UnwindTable&) = delete;
    ~UnwindTable();

    const ElfFile& file() const { return *m_file; }

    // It lasts until the next call.
    const UnwindRule& ruleAt(std::uint64_t address)
    {
        const UnwindRule* known = m_rules.find({address});
        return known ? *known : (m_rules[{address}] = findRule(address));
    }

    std::optional<Instruction> callBefore(std::uint64_t returnAddress) const;
    bool isSignalReturn(std::uint64_t address) const;
    const AddressRange* functionAt(std::uint64_t address);
    // How far the stack pointer is below the frame pointer there, judging by the function's prologue.
    std::optional<std::uint32_t> frameSizeAt(std::uint64_t address);

private:
    using Row = std::unique_ptr<Dwarf_Frame, decltype(&std::free)>;

    UnwindRule findRule(std::uint64_t address);
    Row findRow(std::uint64_t address);
    UnwindRule::Kind kindWithoutRow(std::uint64_t address);

    std::unique_ptr<ElfFile> m_file;
    DebugFiles m_debugFiles;
    std::unique_ptr<ElfFile> m_debugFile;
    std::optional<Dwarf_CFI*> m_ehFrame; // these three are read when first needed
    std::optional<Dwarf_CFI*> m_debugFrame;
    std::optional<std::vector<AddressRange>> m_functions;
    FlatMap<AddressKey, UnwindRule> m_rules;
    FlatMap<AddressKey, std::optional<std::uint32_t>> m_frameSizes;
    std::vector<Row> m_rows;
};

} // namespace dwell
