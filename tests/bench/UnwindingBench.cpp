#include "collectors/proc/ProcFiles.h"
#include "collectors/symbols/Unwinder.h"
#include "tests/bench/Bench.h"
#include "tests/support/Tracee.h"

namespace dwell::bench {
namespace {

// Each stack is copied just before, as a recorder does, and that is left out.
double microsPerStack(const std::vector<test::StoppedStack>& stacks,
                      const std::function<void(const test::StoppedStack&)>& unwindOne)
{
    double seconds = 0;
    test::StoppedStack copy;
    for (const test::StoppedStack& stack : stacks) {
        copy = stack;
        seconds += secondsOf([&] { unwindOne(copy); });
    }
    return seconds * 1e6 / double(stacks.size());
}

void benchUnwinding()
{
    for (const QStringList& command : test::busyDebianPrograms()) {
        test::Tracee child{command};
        const std::vector<test::StoppedStack> stacks = child.sample(4000);
        Binaries binaries;
        AddressSpace space{child.pid(), binaries};
        space.replaceAll(readFile(procPath(child.pid(), "maps")).value());
        test::LibdwUnwinder plain{child.pid()};
        std::vector<CodeAddress> frames;
        const auto ours = [&](const test::StoppedStack& stack) {
            frames.clear();
            unwind(space, stack.registers, stack.memory, frames);
        };
        for (const char* pass : {"first pass", "warm"}) {
            report({"unwind a stack of " + command[0].section('/', -1).toStdString() + ", " + pass, "us",
                    microsPerStack(stacks, ours), "libdw",
                    microsPerStack(stacks, [&](const test::StoppedStack& stack) { plain.unwind(stack); }),
                    0.5});
        }
    }
}

[[maybe_unused]] const int registeredUnwinding = registerBenchmark("unwinding", benchUnwinding);

} // namespace
} // namespace dwell::bench
