#include "collectors/symbols/Unwinder.h"

#include "collectors/symbols/unwinding/DwarfExpression.h"

#include <dwarf.h>

namespace dwell {
namespace {

using Region = AddressSpace::Region;
using Word = std::uint64_t;

// More than the largest copy can hold; only damaged signal frames get this far.
constexpr int DeepestStack = 16384;
constexpr unsigned Arm64Link = 30;

// Without a signature in its high bits, or Thumb's mark in its lowest.
Word plainAddress(Architecture architecture, Word address)
{
    if (architecture == Architecture::Arm64)
        return address & ((Word{1} << 48) - 1);
    return architecture == Architecture::Arm ? address & ~Word{1} : address;
}

// Each step makes the registers those of the caller, and says whether it could.
class Walk {
public:
    Walk(AddressSpace& space, const Registers& registers, ByteSpan memory)
        : m_space{space},
          m_registers{registers},
          m_roles{rolesOf(registers.architecture)},
          m_stack{sp(), registers.has(m_roles.sp) ? memory : ByteSpan{}, m_roles.wordSize}
    {
    }

    Ending run(std::vector<CodeAddress>& frames);

private:
    Word pc() const { return m_registers.values[m_roles.pc]; }
    Word sp() const { return m_registers.values[m_roles.sp]; }
    bool isArm64() const { return m_registers.architecture == Architecture::Arm64; }
    void forget(unsigned number) { m_registers.known &= ~(Word{1} << number); }

    void restore(unsigned number, Word slot);
    bool returnTo(std::optional<Word> address, Word frame);
    bool returnThrough(unsigned number, Word frame);
    bool isReturnAddress(std::optional<Word> word);

    bool step(const UnwindRule& rule, const Region& region, Word address);
    bool stepByOffsets(const UnwindRule& rule, UnwindTable& table, Word address);
    std::optional<Word> inferFrame(const UnwindRule& rule, UnwindTable& table, Word address);
    bool stepByExpressions(const UnwindRule& rule);
    bool stepOutOfSignal();
    std::optional<Word> bareReturnAddress() const;
    bool stepOutOfBareLeaf()
    {
        return returnTo(bareReturnAddress(), sp() + (isArm64() ? 0 : m_roles.wordSize));
    }
    bool wasJustCalled(const Region& region);
    bool stepByFramePointer();

    AddressSpace& m_space;
    Registers m_registers;
    RegisterRoles m_roles;
    StackCopy m_stack;
    bool m_isInterrupted = true; // pc is an instruction that was about to run, and not a return address
    Ending m_failure = Ending::Truncated;
};

Ending Walk::run(std::vector<CodeAddress>& frames)
{
    static constexpr UnwindRule NoRule;
    const Region* region = nullptr;
    for (int depth = 0; depth < DeepestStack; ++depth) {
        const Word address = m_isInterrupted ? pc() : pc() - 1;
        if (region == nullptr || !region->contains(address))
            region = m_space.find(address);
        if (region == nullptr) {
            if (depth == 0)
                frames.emplace_back();
            return Ending::Unmapped;
        }
        CodeAddress& frame = frames.emplace_back(m_space.locate(*region, address));
        if (region->table && region->table->file().architecture() != m_registers.architecture)
            break;
        const UnwindRule& rule = region->table ? region->table->ruleAt(frame.address) : NoRule;
        if (rule.kind == UnwindRule::Kind::Outermost)
            return Ending::Complete;
        if (!step(rule, *region, frame.address))
            break;
        // Nothing called the code that returns from a signal: its first byte is the return address.
        if (rule.isSignalFrame && !m_isInterrupted)
            ++frame.address;
        m_isInterrupted = rule.isSignalFrame;
    }
    return m_failure;
}

bool Walk::step(const UnwindRule& rule, const Region& region, Word address)
{
    const Word earlierSp = sp();
    bool hasMoved = false;
    switch (rule.kind) {
    case UnwindRule::Kind::Offsets: hasMoved = stepByOffsets(rule, *region.table, address); break;
    case UnwindRule::Kind::Expressions: hasMoved = stepByExpressions(rule); break;
    case UnwindRule::Kind::SignalReturn: hasMoved = stepOutOfSignal(); break;
    case UnwindRule::Kind::Stub:
        hasMoved = isReturnAddress(bareReturnAddress()) && stepOutOfBareLeaf();
        break;
    default: hasMoved = wasJustCalled(region) ? stepOutOfBareLeaf() : stepByFramePointer(); break;
    }
    // A handler may have a stack of its own, and only a leaf may use none.
    return hasMoved && (sp() > earlierSp || rule.isSignalFrame || (m_isInterrupted && sp() == earlierSp));
}

void Walk::restore(unsigned number, Word slot)
{
    // Tables go on naming a slot after an epilogue has popped it, which leaves it below the copy.
    if (const auto value = m_stack.wordAt(slot))
        m_registers.set(number, *value);
    else if (slot >= m_stack.begin || number == m_roles.pc)
        forget(number);
}

bool Walk::returnTo(std::optional<Word> address, Word frame)
{
    if (!address)
        return false;
    if (isArm64())
        forget(Arm64Link);
    m_registers.set(m_roles.pc, plainAddress(m_registers.architecture, *address));
    m_registers.set(m_roles.sp, frame);
    return true;
}

bool Walk::returnThrough(unsigned number, Word frame)
{
    return m_registers.has(number) && returnTo(m_registers.values[number], frame);
}

// What was found without an unwind table counts only if it follows a call, as far as that can be checked.
bool Walk::isReturnAddress(std::optional<Word> word)
{
    if (!word)
        return false;
    const Word address = plainAddress(m_registers.architecture, *word);
    const Region* region = m_space.find(address - 1);
    if (region == nullptr) {
        m_failure = Ending::Unmapped;
        return false;
    }
    UnwindTable* table = region->table;
    const Word inFile = address - region->bias;
    return table == nullptr || table->callBefore(inFile) || table->isSignalReturn(inFile);
}

bool Walk::stepByOffsets(const UnwindRule& rule, UnwindTable& table, Word address)
{
    const std::optional<Word> frame = m_registers.has(rule.baseRegister)
                                          ? m_registers.values[rule.baseRegister] + Word(rule.baseOffset)
                                          : inferFrame(rule, table, address);
    if (!frame)
        return false;
    forget(m_roles.pc);
    for (const auto [number, offset] : std::span{rule.saved}.first(rule.savedCount))
        restore(number, *frame + Word(offset));
    return returnThrough(rule.returnRegister, *frame);
}

std::optional<Word> Walk::inferFrame(const UnwindRule& rule, UnwindTable& table, Word address)
{
    // A polled thread shows no frame pointer, but most functions keep it a fixed way above the stack pointer.
    if (rule.baseRegister == m_roles.framePointer && !m_isInterrupted) {
        const auto size = table.frameSizeAt(address);
        const Word frame = sp() + size.value_or(0) + Word(rule.baseOffset);
        if (size && isReturnAddress(m_stack.wordAt(frame - m_roles.wordSize)))
            return frame;
    }
    // On arm64 it is the other way round after a step by frame pointer, which points to its own slot.
    if (rule.baseRegister == m_roles.sp && isArm64() && m_registers.has(m_roles.framePointer)) {
        for (const auto [number, offset] : std::span{rule.saved}.first(rule.savedCount)) {
            if (number == m_roles.framePointer &&
                isReturnAddress(m_stack.wordAt(m_registers.values[number] + 8)))
                return m_registers.values[number] - Word(offset);
        }
    }
    return std::nullopt;
}

bool Walk::stepByExpressions(const UnwindRule& rule)
{
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    const Registers callee = m_registers;
    const auto frame = dwarf_frame_cfa(rule.row, &steps, &count) == 0
                           ? evaluate({steps, count}, callee, m_stack)
                           : std::nullopt;
    if (!frame)
        return false;
    forget(m_roles.pc);
    m_registers.set(m_roles.sp, *frame);
    for (unsigned number = 0; number <= m_roles.pc; ++number) {
        std::array<Dwarf_Op, 3> room;
        if (dwarf_frame_register(rule.row, int(number), room.data(), &steps, &count) != 0 || count == 0)
            continue;
        const unsigned last = steps[count - 1].atom;
        const auto result = evaluate({steps, count}, callee, m_stack, *frame);
        if (!result)
            forget(number);
        else if (last == DW_OP_stack_value || last == DW_OP_regx)
            m_registers.set(number, *result);
        // GCC's rule for a realigned frame outlives its `leave`, and then points into the caller's frame.
        else if (*result < *frame || number != m_roles.framePointer || rule.isSignalFrame)
            restore(number, *result);
    }
    return m_registers.has(m_roles.sp) && returnThrough(rule.returnRegister, sp());
}

// The registers lie in a ucontext_t, which on arm64 follows a siginfo_t.
bool Walk::stepOutOfSignal()
{
    static constexpr std::array<unsigned, 17> X86Order = {8, 9, 10, 11, 12, 13, 14, 15, 5,
                                                          4, 6, 3,  1,  0,  2,  7,  16};
    constexpr Word X86Start = 40;
    constexpr Word Arm64Start = 128 + 176 + 8;
    // On arm64 the kernel puts a frame record above all that, but not at a fixed distance.
    if (!m_registers.has(m_roles.sp))
        return false;
    const Word start = sp() + (isArm64() ? Arm64Start : X86Start);
    for (unsigned index = 0; index <= m_roles.pc; ++index)
        restore(isArm64() ? index : X86Order[index], start + 8 * Word{index});
    return m_registers.has(m_roles.pc) && m_registers.has(m_roles.sp);
}

// Where the call has left it.
std::optional<Word> Walk::bareReturnAddress() const
{
    if (!m_isInterrupted)
        return std::nullopt;
    if (isArm64())
        return m_registers.has(Arm64Link) ? std::optional{m_registers.values[Arm64Link]} : std::nullopt;
    return m_stack.wordAt(sp());
}

// Whether this is a leaf without a frame, as in much assembly: the last call went to the code just before pc.
bool Walk::wasJustCalled(const Region& region)
{
    constexpr Word LargestLeaf = 4096;
    const Word address = plainAddress(m_registers.architecture, bareReturnAddress().value_or(0));
    const auto call = region.table && region.contains(address)
                          ? region.table->callBefore(address - region.bias)
                          : std::nullopt;
    if (!call || !call->distance)
        return false;
    const Word target = address - call->size + Word(*call->distance);
    // If that call is itself between the target and pc, it is one that this function has made.
    return pc() - target < LargestLeaf && (address <= target || address > pc());
}

bool Walk::stepByFramePointer()
{
    const Word record = m_registers.values[m_roles.framePointer];
    const Word size = m_roles.wordSize;
    if (!m_registers.has(m_roles.framePointer) || record < sp() || record % size != 0)
        return false;
    const auto address = m_stack.wordAt(record + size);
    if (!isReturnAddress(address))
        return false;
    // The function may have saved any other register, we do not know where.
    m_registers.known = 0;
    restore(m_roles.framePointer, record);
    returnTo(address, record + 2 * size);
    // There the record can lie anywhere in the frame, so this is only a lower bound.
    if (isArm64())
        forget(m_roles.sp);
    return true;
}

} // namespace

Ending unwind(AddressSpace& space, const Registers& registers, ByteSpan memory,
              std::vector<CodeAddress>& frames)
{
    // /proc gives the two registers of a blocked thread without saying whether it runs 32-bit code.
    const RegisterRoles roles = rolesOf(registers.architecture);
    const Region* region = space.find(registers.values[roles.pc]);
    if (region && region->table && region->table->file().architecture() != registers.architecture) {
        Registers actual{region->table->file().architecture()};
        actual.setPc(registers.values[roles.pc]);
        actual.setSp(registers.values[roles.sp]);
        return Walk{space, actual, memory}.run(frames);
    }
    return Walk{space, registers, memory}.run(frames);
}

void dropFramesOf(AddressSpace& space, Word library, std::vector<CodeAddress>& frames, std::size_t first)
{
    const Region* region = library != 0 ? space.find(library) : nullptr;
    if (region == nullptr)
        return;
    const auto inner = frames.begin() + std::ptrdiff_t(first);
    frames.erase(inner, std::find_if(inner, frames.end(),
                                     [&](CodeAddress frame) { return frame.code != region->binary.get(); }));
}

void restoreLeftCall(AddressSpace& space, Word call, std::vector<CodeAddress>& frames, std::size_t first)
{
    const Region* region = call != 0 ? space.find(call - 1) : nullptr;
    if (region == nullptr || region->table == nullptr)
        return;
    const CodeAddress frame = space.locate(*region, call - 1);
    const AddressRange* function = region->table->functionAt(frame.address);
    const auto inner = frames.begin() + std::ptrdiff_t(first);
    if (function != nullptr &&
        (inner == frames.end() || inner->code != frame.code || !function->contains(inner->address)))
        frames.insert(inner, frame);
}

} // namespace dwell
