#pragma once

#include <array>
#include <cstdint>

namespace dwell {

enum class Architecture { X86_64, Arm64, X86, Arm };

#if defined(__aarch64__)
constexpr Architecture OwnArchitecture = Architecture::Arm64;
#elif defined(__arm__)
constexpr Architecture OwnArchitecture = Architecture::Arm;
#elif defined(__i386__)
constexpr Architecture OwnArchitecture = Architecture::X86;
#else
constexpr Architecture OwnArchitecture = Architecture::X86_64;
#endif

// The DWARF numbers of the registers that have a part in calls. In full:
//   x86-64  rax rdx rcx rbx rsi rdi rbp rsp r8-r15 rip     arm64  x0-x30 sp pc
//   x86     eax ecx edx ebx esp ebp esi edi eip            arm    r0-r15
struct RegisterRoles {
    unsigned pc;
    unsigned sp;
    unsigned framePointer;
    unsigned wordSize;
};

constexpr RegisterRoles rolesOf(Architecture architecture)
{
    switch (architecture) {
    case Architecture::Arm64: return {32, 31, 29, 8};
    case Architecture::X86: return {8, 4, 5, 4};
    case Architecture::Arm: return {15, 13, 11, 4};
    default: return {16, 7, 6, 8};
    }
}

// A thread's registers by DWARF number. The more are known, the more stacks can be walked to their end.
struct Registers {
    static constexpr unsigned Count = 33;

    Architecture architecture = OwnArchitecture;
    std::uint64_t known = 0; // a bit for each
    std::array<std::uint64_t, Count> values{};

    bool has(unsigned number) const { return number < Count && (known >> number & 1) != 0; }
    void set(unsigned number, std::uint64_t value)
    {
        values[number] = value;
        known |= std::uint64_t{1} << number;
    }
    void setPc(std::uint64_t value) { set(rolesOf(architecture).pc, value); }
    void setSp(std::uint64_t value) { set(rolesOf(architecture).sp, value); }
};

} // namespace dwell
