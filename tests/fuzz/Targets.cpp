#include "tests/fuzz/Targets.h"

#include "core/base/Error.h"

namespace dwell::fuzz {

std::span<const Target> targets()
{
    static constexpr Target All[] = {
        {"ftrace", readKernelText, kernelTextSeeds, mutateDecimal},
        {"trace-dat", readTraceDat, traceDatSeeds, mutateWord},
        {"chrome", readChrome, chromeSeeds, mutateDecimal},
        {"perfetto", readPerfetto, perfettoSeeds, mutateProtobuf},
        {"stacks", readStacks, stacksSeeds, mutateDecimal},
        {"config", readTyped, typedSeeds, mutateDecimal},
        {"codec", readStored, storedSeeds, mutateVarint},
        {"ring", readRing, ringSeeds, mutateWord},
    };
    return All;
}

bool accepts(const Target& target, std::string_view input)
{
    try {
        return target.read(input);
    } catch (const Error& error) {
        expect(*error.what() != '\0', "a refusal has a cause");
        return false;
    }
}

void expect(bool holds, const char* what)
{
    if (!holds)
        throw std::logic_error{std::string{"it should hold that "} + what};
}

} // namespace dwell::fuzz
