#include "collectors/symbols/StackResolver.h"

#include "collectors/symbols/KernelCode.h"
#include "collectors/symbols/Unwinder.h"
#include "core/base/WorkQueue.h"

#include <variant>

#include <linux/perf_event.h>

namespace dwell {
namespace {

// Stacks are handed on in blocks of this many bytes, or fewer at the end of a turn.
constexpr std::size_t BlockSize = 512 << 10;
constexpr std::size_t MostSpareBlocks = 8;

class Processes {
public:
    AddressSpace& operator[](int pid)
    {
        std::shared_ptr<AddressSpace>& space = m_spaces[pid];
        if (!space)
            space = std::make_shared<AddressSpace>(pid, m_binaries);
        return *space;
    }

    void forget(int pid)
    {
        if (const auto node = m_spaces.extract(pid))
            m_retired.push_back(node.mapped());
    }

    // Stacks that wait for their symbols may still point into these.
    std::vector<std::shared_ptr<void>> takeRetired()
    {
        std::ranges::move(m_binaries.takeDropped(), std::back_inserter(m_retired));
        return std::exchange(m_retired, {});
    }

private:
    Binaries m_binaries;
    std::unordered_map<int, std::shared_ptr<AddressSpace>> m_spaces;
    std::vector<std::shared_ptr<void>> m_retired;
};

struct Request {
    std::uint64_t ticket = 0;
    int pid = 0;
    Registers registers;
    std::size_t memorySize = 0; // its parts follow those of the request before
    std::size_t kernelCount = 0;
    std::uint64_t runtime = 0;
    std::uint64_t leftCall = 0;
    bool isBlocked = false;
};

struct RawBlock {
    std::vector<std::variant<Request, std::function<void(Processes&)>>> items;
    std::vector<std::byte> memory;
    std::vector<std::uint64_t> addresses;

    std::size_t byteSize() const
    {
        return items.size() * sizeof items[0] + memory.size() + addresses.size() * sizeof addresses[0];
    }
};

struct UnwoundBlock {
    struct Stack {
        std::uint64_t ticket;
        std::uint32_t frameCount;
        bool isComplete;
        bool isBlocked;
    };

    std::vector<Stack> stacks;
    std::vector<CodeAddress> frames; // of one stack after another, each innermost first
    std::vector<std::shared_ptr<void>> retired;

    std::size_t byteSize() const
    {
        return stacks.size() * sizeof stacks[0] + frames.size() * sizeof frames[0];
    }
};

} // namespace

class StackResolver::Pipeline {
public:
    explicit Pipeline(std::size_t backlogBytes) : m_backlogLimit{backlogBytes} {}

    void tell(std::function<void(Processes&)> event) { m_block.items.emplace_back(std::move(event)); }
    bool add(Request request, ByteSpan memory, std::span<const std::uint64_t> addresses);
    ResolvedStacks take();
    ResolvedStacks finish();

private:
    void handOn();
    void unwindBlock(RawBlock raw);
    bool unwindStack(const Request& request, ByteSpan memory, std::span<const std::uint64_t> addresses,
                     std::vector<CodeAddress>& frames);
    std::span<const CodeAddress> tidy(std::span<const CodeAddress> frames, UnwoundBlock::Stack& stack);
    void nameBlock(const UnwoundBlock& block);

    const std::size_t m_backlogLimit;
    std::atomic<std::size_t> m_backlog = 0;
    RawBlock m_block;      // the caller's
    Processes m_processes; // the unwinder's
    KernelCode m_kernel;   // these three are the namer's
    StackBuilder m_builder;
    std::uint64_t m_round = 0;

    std::mutex m_mutex;
    std::vector<RawBlock> m_spareBlocks;
    ResolvedStacks m_ready{m_builder.takeAdditions()};

    // They have no limit to wait at, since add() refuses.
    WorkQueue m_namer{"dwell-symbols", SIZE_MAX};
    WorkQueue m_unwinder{"dwell-unwind", SIZE_MAX};
};

bool StackResolver::Pipeline::add(Request request, ByteSpan memory, std::span<const std::uint64_t> addresses)
{
    if (m_block.byteSize() + memory.size() > BlockSize)
        handOn();
    if (m_backlog + m_block.byteSize() > m_backlogLimit)
        return false;
    request.memorySize = memory.size();
    m_block.items.emplace_back(request);
    if (!memory.empty())
        m_block.memory.reserve(BlockSize);
    m_block.memory.insert(m_block.memory.end(), memory.begin(), memory.end());
    m_block.addresses.insert(m_block.addresses.end(), addresses.begin(), addresses.end());
    return true;
}

void StackResolver::Pipeline::handOn()
{
    if (m_block.items.empty())
        return;
    m_backlog += m_block.byteSize();
    m_unwinder.push(0,
                    [this, block = std::exchange(m_block, {})]() mutable { unwindBlock(std::move(block)); });
    m_unwinder.start();
    if (const std::lock_guard lock{m_mutex}; !m_spareBlocks.empty()) {
        m_block = std::move(m_spareBlocks.back());
        m_spareBlocks.pop_back();
    }
}

ResolvedStacks StackResolver::Pipeline::take()
{
    handOn();

    const std::lock_guard lock{m_mutex};
    return std::exchange(m_ready, {});
}

ResolvedStacks StackResolver::Pipeline::finish()
{
    handOn();
    m_unwinder.waitUntilIdle();
    m_namer.waitUntilIdle();
    return take();
}

void StackResolver::Pipeline::unwindBlock(RawBlock raw)
{
    UnwoundBlock block;
    ByteSpan memory = raw.memory;
    std::span<const std::uint64_t> addresses = raw.addresses;
    for (const auto& item : raw.items) {
        const auto* request = std::get_if<Request>(&item);
        if (request == nullptr) {
            std::get<1>(item)(m_processes);
            continue;
        }
        const std::size_t first = block.frames.size();
        const bool isComplete =
            unwindStack(*request, memory.first(request->memorySize), addresses, block.frames);
        block.stacks.push_back(
            {request->ticket, std::uint32_t(block.frames.size() - first), isComplete, request->isBlocked});
        memory = memory.subspan(request->memorySize);
        addresses = addresses.subspan(request->kernelCount);
    }
    block.retired = m_processes.takeRetired();
    m_backlog += block.byteSize() - raw.byteSize();
    if (!block.stacks.empty() || !block.retired.empty()) {
        m_namer.push(0, [this, block = std::move(block)] { nameBlock(block); });
        m_namer.start();
    }

    raw.items.clear();
    raw.memory.clear();
    raw.addresses.clear();
    if (const std::lock_guard lock{m_mutex}; m_spareBlocks.size() < MostSpareBlocks)
        m_spareBlocks.push_back(std::move(raw));
}

// Says whether the stack is complete.
bool StackResolver::Pipeline::unwindStack(const Request& request, ByteSpan memory,
                                          std::span<const std::uint64_t> addresses,
                                          std::vector<CodeAddress>& frames)
{
    const std::size_t first = frames.size();
    for (const std::uint64_t address : addresses.first(request.kernelCount)) {
        if (address < std::uint64_t(PERF_CONTEXT_MAX))
            frames.push_back({&m_kernel, frames.size() == first ? address : address - 1});
    }
    const std::size_t firstOfUser = frames.size();
    if (!request.registers.has(rolesOf(request.registers.architecture).pc))
        return firstOfUser > first;

    AddressSpace& space = m_processes[request.pid];
    const auto walk = [&] {
        frames.resize(firstOfUser);
        return unwind(space, request.registers, memory, frames);
    };
    Ending ending = walk();
    if (ending == Ending::Unmapped && space.lookForMore())
        ending = walk();
    dropFramesOf(space, request.runtime, frames, firstOfUser);
    restoreLeftCall(space, request.leftCall, frames, firstOfUser);
    return ending == Ending::Complete;
}

// Leaves out the frames that the kernel's names show to mean nothing.
std::span<const CodeAddress> StackResolver::Pipeline::tidy(std::span<const CodeAddress> frames,
                                                           UnwoundBlock::Stack& stack)
{
    const auto isInKernel = [this](CodeAddress frame, std::string_view word) {
        return frame.code == &m_kernel && m_kernel.symbolAt(frame.address).find(word) != std::string::npos;
    };
    while (stack.isBlocked && frames.size() > 1 && isInKernel(frames.front(), "schedule"))
        frames = frames.subspan(1);
    // Half way through an exec, the registers still point into the program that is gone.
    if (!stack.isComplete && !frames.empty() && frames.back().code == nullptr &&
        std::ranges::any_of(frames,
                            [&](CodeAddress frame) { return isInKernel(frame, "load_elf_binary"); })) {
        stack.isComplete = true;
        return frames.first(frames.size() - 1);
    }
    return frames;
}

void StackResolver::Pipeline::nameBlock(const UnwoundBlock& block)
{
    ++m_round;
    std::vector<ResolvedStack> resolved;
    resolved.reserve(block.stacks.size());
    // A stack mostly begins like the one before, and that part needs no looking up.
    std::vector<std::pair<CodeAddress, StackId>> path;
    bool wasComplete = false;
    std::span<const CodeAddress> rest = block.frames;
    for (UnwoundBlock::Stack unwound : block.stacks) {
        const std::span<const CodeAddress> frames = tidy(rest.first(unwound.frameCount), unwound);
        rest = rest.subspan(unwound.frameCount);
        if (std::exchange(wasComplete, unwound.isComplete) != unwound.isComplete)
            path.clear();
        StackId stack = unwound.isComplete ? StackId::Empty : StackId::Truncated;
        for (std::size_t depth = 0; depth < frames.size(); ++depth) {
            const CodeAddress frame = frames[frames.size() - 1 - depth];
            if (depth == path.size() || path[depth].first != frame) {
                const SiteId site =
                    frame.code ? frame.code->siteAt(frame.address, m_builder, m_round) : SiteId::Unknown;
                path.resize(depth);
                path.emplace_back(frame, m_builder.push(stack, site));
            }
            stack = path[depth].second;
        }
        resolved.push_back({unwound.ticket, stack});
    }
    m_backlog -= block.byteSize();
    const std::lock_guard lock{m_mutex};
    m_ready.additions.append(m_builder.takeAdditions());
    m_ready.stacks.insert(m_ready.stacks.end(), resolved.begin(), resolved.end());
}

StackResolver::StackResolver(std::size_t backlogBytes) : m_pipeline{std::make_unique<Pipeline>(backlogBytes)}
{
}

StackResolver::~StackResolver() = default;

void StackResolver::addMapping(int pid, Mapping mapping)
{
    m_pipeline->tell([pid, mapping = std::move(mapping)](Processes& all) { all[pid].add(mapping); });
}

void StackResolver::setMappings(int pid, std::string maps)
{
    m_pipeline->tell([pid, maps = std::move(maps)](Processes& all) { all[pid].replaceAll(maps); });
}

void StackResolver::fork(int parent, int child)
{
    m_pipeline->tell([parent, child](Processes& all) {
        all.forget(child);
        all[child].inherit(all[parent]);
    });
}

void StackResolver::exec(int pid)
{
    exit(pid);
}

void StackResolver::exit(int pid)
{
    m_pipeline->tell([pid](Processes& all) { all.forget(pid); });
}

bool StackResolver::addStack(std::uint64_t ticket, int pid, const RawStack& stack)
{
    return m_pipeline->add({.ticket = ticket,
                            .pid = pid,
                            .registers = stack.registers,
                            .kernelCount = stack.kernelChain.size(),
                            .runtime = stack.runtime,
                            .leftCall = stack.leftCall,
                            .isBlocked = stack.isBlocked},
                           stack.memory, stack.kernelChain);
}

ResolvedStacks StackResolver::take()
{
    return m_pipeline->take();
}

ResolvedStacks StackResolver::finish()
{
    return m_pipeline->finish();
}

} // namespace dwell
