#include "collectors/symbols/elf/Instructions.h"

namespace dwell {
namespace {

using Kind = Instruction::Kind;

// What follows each x86 opcode, a row for each high digit:
//   .  nothing           m  a ModRM operand      b, w, e  1, 2 or 3 bytes     z  4 bytes, or 2 after 0x66
//   B  m and b           Z  m and z              v  z, or 8 bytes after REX.W o  an address
//   t  m, or B for test  T  m, or Z for test     p  (it is a prefix)
constexpr std::string_view Operands = "mmmmbz..mmmmbz.."
                                      "mmmmbz..mmmmbz.."
                                      "mmmmbzp.mmmmbzp."
                                      "mmmmbzp.mmmmbzp."
                                      "................"
                                      "................"
                                      "..mmppppzZbB...."
                                      "bbbbbbbbbbbbbbbb"
                                      "BZBBmmmmmmmmmmmm"
                                      "................"
                                      "oooo....bz......"
                                      "bbbbbbbbvvvvvvvv"
                                      "BBw.mmBZe.w..b.."
                                      "mmmmbb..mmmmmmmm"
                                      "bbbbbbbbzz.b...."
                                      "p.pp..tT......mm";
constexpr std::string_view OperandsAfter0F = "mmmm.........m.B"
                                             "mmmmmmmmmmmmmmmm"
                                             "mmmmmmmmmmmmmmmm"
                                             "................"
                                             "mmmmmmmmmmmmmmmm"
                                             "mmmmmmmmmmmmmmmm"
                                             "mmmmmmmmmmmmmmmm"
                                             "BBBBmmm.mmmmmmmm"
                                             "zzzzzzzzzzzzzzzz"
                                             "mmmmmmmmmmmmmmmm"
                                             "...mBm.....mBmmm"
                                             "mmmmmmmmmmBmmmmm"
                                             "mmBmBBBm........"
                                             "mmmmmmmmmmmmmmmm"
                                             "mmmmmmmmmmmmmmmm"
                                             "mmmmmmmmmmmmmmmm";

class X86Decoder {
public:
    X86Decoder(ByteSpan code, bool is64Bit) : m_code{code}, m_is64Bit{is64Bit} {}

    std::optional<Instruction> decode()
    {
        readOpcode();
        const unsigned variant = peek() >> 3 & 7;
        skipOperands(variant);
        if (m_size > m_code.size())
            return std::nullopt;
        if (m_map == 1 && m_opcode >> 4 == 8)
            return relative<std::int32_t>(Kind::Branch);
        if (m_map != 0)
            return Instruction{m_size, m_map == 1 && m_opcode == 0x0b ? Kind::Jump : Kind::Plain};
        if (m_opcode >> 4 == 7 || m_opcode >> 2 == 0xe0 >> 2)
            return relative<std::int8_t>(Kind::Branch);
        switch (m_opcode) {
        case 0x90: return Instruction{m_size, m_isRepeated ? Kind::Pause : Kind::Plain};
        case 0xe8: return relative<std::int32_t>(Kind::Call);
        case 0xe9: return relative<std::int32_t>(Kind::Jump);
        case 0xeb: return relative<std::int8_t>(Kind::Jump);
        case 0xc2:
        case 0xc3:
        case 0xcc: return Instruction{m_size, Kind::Jump};
        case 0xff:
            return Instruction{m_size, variant == 2 ? Kind::Call : variant == 4 ? Kind::Jump : Kind::Plain};
        default: return Instruction{m_size};
        }
    }

private:
    unsigned peek() const { return fieldIfAt<std::uint8_t>(m_code, m_size).value_or(0); }
    unsigned next()
    {
        const unsigned byte = peek();
        ++m_size;
        return byte;
    }

    void readOpcode()
    {
        for (m_opcode = next(); Operands[m_opcode] == 'p' || (m_is64Bit && m_opcode >> 4 == 4);
             m_opcode = next()) {
            m_isNarrow |= m_opcode == 0x66;
            m_isRepeated |= m_opcode == 0xf3;
            m_isWide = m_opcode >> 3 == 0x48 >> 3;
        }
        if (m_opcode == 0x0f) {
            m_map = peek() == 0x38 ? 2 : peek() == 0x3a ? 3 : 1;
            m_size += m_map > 1 ? 1 : 0;
        } else if (m_opcode == 0xc5 || m_opcode == 0xc4 || m_opcode == 0x62) { // VEX and EVEX
            m_map = m_opcode == 0xc5 ? 1 : std::max(peek() & 7, 1U);
            m_size += m_opcode == 0xc5 ? 1 : m_opcode == 0xc4 ? 2 : 3;
        }
        if (m_map != 0)
            m_opcode = next();
    }

    void skipOperands(unsigned variant)
    {
        char form = m_map == 0   ? Operands[m_opcode]
                    : m_map == 1 ? OperandsAfter0F[m_opcode]
                                 : "mB"[m_map == 3];
        if (form == 't' || form == 'T')
            form = variant > 1 ? 'm' : "BZ"[form == 'T'];
        if (form == 'm' || form == 'B' || form == 'Z')
            skipModRm();
        const unsigned usual = m_isNarrow && !m_isWide ? 2 : 4;
        switch (form) {
        case 'b':
        case 'B': m_size += 1; break;
        case 'w': m_size += 2; break;
        case 'e': m_size += 3; break;
        case 'z':
        case 'Z': m_size += usual; break;
        case 'v': m_size += m_isWide ? 8 : usual; break;
        case 'o': m_size += m_is64Bit ? 8 : 4; break;
        default: break;
        }
    }

    void skipModRm()
    {
        const unsigned modRm = next();
        const unsigned mode = modRm >> 6;
        const unsigned base = mode != 3 && (modRm & 7) == 4 ? next() & 7 : modRm & 7;
        m_size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    }

    template <typename Distance>
    Instruction relative(Kind kind) const
    {
        return {m_size, kind,
                std::int64_t{m_size} + fieldIfAt<Distance>(m_code, m_size - sizeof(Distance)).value_or(0)};
    }

    ByteSpan m_code;
    bool m_is64Bit;
    unsigned m_size = 0;
    unsigned m_map = 0;
    unsigned m_opcode = 0;
    bool m_isNarrow = false;
    bool m_isWide = false;
    bool m_isRepeated = false;
};

std::optional<Instruction> decodeArm64(ByteSpan code)
{
    const auto word = fieldIfAt<std::uint32_t>(code, 0);
    if (!word)
        return std::nullopt;
    const auto is = [&](std::uint32_t mask, std::uint32_t bits) { return (*word & mask) == bits; };
    const auto relative = [&](Kind kind, int lowestBit, int bits) {
        return Instruction{4, kind,
                           std::int64_t{std::int32_t(*word << (32 - lowestBit - bits)) >> (32 - bits)} * 4};
    };
    if (is(0x7c000000, 0x14000000)) // b, bl
        return relative(*word >> 31 != 0 ? Kind::Call : Kind::Jump, 0, 26);
    if (is(0xff000000, 0x54000000) || is(0x7e000000, 0x34000000)) // b.cond, cbz, cbnz
        return relative(Kind::Branch, 5, 19);
    if (is(0x7e000000, 0x36000000)) // tbz, tbnz
        return relative(Kind::Branch, 5, 14);
    if (is(0xfe000000, 0xd6000000)) // blr, br, ret, and their forms that authenticate
        return Instruction{4, is(0x00e00000, 0x00200000) ? Kind::Call : Kind::Jump};
    if (*word == 0xd503203f || *word == 0xd503205f)
        return Instruction{4, Kind::Pause};
    // An isb before an mrs is there to read the clock.
    const bool isBeforeRead = (fieldIfAt<std::uint32_t>(code, 4).value_or(0) & 0xfff00000) == 0xd5300000;
    return Instruction{4, *word == 0xd5033fdf && !isBeforeRead ? Kind::Barrier : Kind::Plain};
}

} // namespace

std::optional<Instruction> decodeInstruction(Architecture architecture, ByteSpan code)
{
    if (architecture == Architecture::Arm)
        return std::nullopt;
    return architecture == Architecture::Arm64
               ? decodeArm64(code)
               : X86Decoder{code, architecture == Architecture::X86_64}.decode();
}

std::optional<Instruction> findEndingCall(Architecture architecture, ByteSpan code)
{
    for (const std::size_t size : {5, 2, 3, 4, 6, 7}) {
        const auto call =
            size <= code.size() ? decodeInstruction(architecture, code.last(size)) : std::nullopt;
        if (call && call->size == size && call->kind == Kind::Call)
            return call;
    }
    return std::nullopt;
}

std::optional<std::uint32_t> measureFrame(ByteSpan code)
{
    std::optional<std::uint32_t> size;
    bool isInPrologue = false;
    while (const auto instruction = decodeInstruction(Architecture::X86_64, code)) {
        const ByteSpan whole = code.first(instruction->size);
        code = code.subspan(whole.size());
        const std::string_view bytes = asText(whole);
        const auto last = std::uint8_t(bytes.back());
        // "and $n, %rsp" aligns the stack, and "sub %reg, %rsp" is alloca.
        if (bytes.starts_with("\x48\x83\xe4") || bytes.starts_with("\x48\x81\xe4") ||
            (bytes.size() == 3 && bytes[1] == 0x29 && (bytes[0] & 0xf9) == 0x48 && (last & 0xc7) == 0xc4))
            return std::nullopt;
        if (!size && bytes == "\x48\x89\xe5") { // mov %rsp, %rbp
            size = 0;
            isInPrologue = true;
        }
        isInPrologue &= instruction->kind == Kind::Plain;
        if (!isInPrologue)
            continue;
        if (last >> 3 == 0x50 >> 3 && (bytes.size() == 1 || (bytes.size() == 2 && bytes[0] == 0x41))) // push
            *size += 8;
        else if (bytes.starts_with("\x48\x83\xec") || bytes == "\x48\x83\xc4\x80") // sub $n, or add $-128
            *size += last;
        else if (bytes.starts_with("\x48\x81\xec"))
            *size += fieldIfAt<std::uint32_t>(whole, 3).value_or(0);
    }
    return size;
}

} // namespace dwell
