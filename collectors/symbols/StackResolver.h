#pragma once

#include "collectors/symbols/Mapping.h"
#include "collectors/symbols/elf/Registers.h"
#include "core/model/Stacks.h"

#include <memory>
#include <span>

namespace dwell {

struct RawStack {
    Registers registers;                        // in user mode; none are known for a kernel thread
    std::span<const std::byte> memory;          // from the stack pointer upwards; only the valid part
    std::span<const std::uint64_t> kernelChain; // innermost first; perf's context marks are skipped
    // Any address in a library whose frames are left off the inner end, or 0.
    std::uint64_t runtime = 0;
    // A return address in a function that may have left the stack by a tail call, or 0. It goes on the inner
    // end, unless that is in the same function.
    std::uint64_t leftCall = 0;
    // Every blocked thread is in the scheduler, so those frames are left off the inner end.
    bool isBlocked = false;
};

struct ResolvedStack {
    std::uint64_t ticket = 0;
    StackId stack = StackId::Empty;
};

struct ResolvedStacks {
    StackTable additions; // give these to the session before the events that use the stacks
    std::vector<ResolvedStack> stacks;
};

// Turns copies of stacks into interned stacks with symbols. It holds the session's StackBuilder, so a
// recording has one. One thread calls it, and only finish() ever waits: one worker unwinds, and another reads
// symbols. Tell it what happened to each process in order of time. A pid is as our /proc has it.
class StackResolver {
public:
    // Stacks are refused while those that wait take more than this.
    explicit StackResolver(std::size_t backlogBytes = std::size_t{64} << 20);
    ~StackResolver();

    // Replaces whatever was mapped in that range. The file is opened right after the next take(), while it is
    // still there.
    void addMapping(int pid, Mapping mapping);
    // Replaces all the process's mappings with those in a copy of its /proc/PID/maps. That file is also read
    // unasked, at a limited rate, when a stack leads to an address that no mapping covers.
    void setMappings(int pid, std::string maps);
    // For a new process, not a new thread.
    void fork(int parent, int child);
    void exec(int pid);
    // For the last thread. It only frees memory, so it may come late, but before the pid is used again.
    void exit(int pid);

    // Copies what it is given. Returns false if the backlog is full: count that stack as lost.
    // Every other ticket comes back exactly once.
    [[nodiscard]] bool addStack(std::uint64_t ticket, int pid, const RawStack& stack);

    // What is ready, in the order in which it was added. Call it at the end of each turn: the workers sleep
    // until then. A stack can take seconds to come back, if it is the first in a very large program.
    ResolvedStacks take();
    // Waits for all the rest. Nothing can be added afterwards.
    ResolvedStacks finish();

private:
    class Pipeline;
    std::unique_ptr<Pipeline> m_pipeline;
};

} // namespace dwell
