// What libFuzzer calls. `dwell-fuzz --target=NAME [--seeds=FOLDER] [its own arguments]`; with no target it
// lists them.
#include "tests/fuzz/Targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace {

using namespace dwell::fuzz;

const Target* chosen = nullptr;

std::string_view optionIn(std::span<char*> arguments, std::string_view prefix)
{
    for (const std::string_view argument : arguments) {
        if (argument.starts_with(prefix))
            return argument.substr(prefix.size());
    }
    return {};
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t room);

extern "C" int LLVMFuzzerInitialize(int* count, char*** words)
{
    const std::span arguments{*words, std::size_t(*count)};
    const std::string_view name = optionIn(arguments, "--target=");
    const auto found = std::ranges::find(targets(), name, &Target::name);
    if (found == targets().end()) {
        for (const Target& target : targets())
            fmt::print(name.empty() ? stdout : stderr, "{}\n", target.name);
        std::exit(name.empty() ? 0 : 2);
    }
    chosen = &*found;
    if (const std::string_view folder = optionIn(arguments, "--seeds="); !folder.empty()) {
        for (int index = 0; const std::string& seed : chosen->seeds())
            std::ofstream{fmt::format("{}/seed-{}", folder, index++), std::ios::binary} << seed;
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    accepts(*chosen, {bytes, size});
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t room, unsigned seed)
{
    Random random{seed};
    if (size == 0 || random() % 3 != 0)
        return LLVMFuzzerMutate(bytes, size, room);
    std::string input{bytes, size};
    chosen->mutate(input, random);
    return input.empty() ? size : input.copy(bytes, room);
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
