#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dwell::fuzz {

using Inputs = std::vector<std::string>;
using Random = std::minstd_rand;

struct Target {
    std::string_view name;
    // Returns whether the input was accepted. A refusal with Error is caught; any other exception is a fault.
    bool (*read)(std::string_view input);
    // Sound inputs to start from.
    Inputs (*seeds)();
    // A change that random bytes would seldom make.
    void (*mutate)(std::string& input, Random& random);
};

std::span<const Target> targets();
bool accepts(const Target& target, std::string_view input);

// Throws std::logic_error.
void expect(bool holds, const char* what);

bool readKernelText(std::string_view input);
bool readTraceDat(std::string_view input);
bool readChrome(std::string_view input);
bool readPerfetto(std::string_view input);
bool readStacks(std::string_view input);
bool readTyped(std::string_view input);
bool readStored(std::string_view input);
bool readRing(std::string_view input);

Inputs kernelTextSeeds();
Inputs traceDatSeeds();
Inputs chromeSeeds();
Inputs perfettoSeeds();
Inputs stacksSeeds();
Inputs typedSeeds();
Inputs storedSeeds();
Inputs ringSeeds();

// These put a number at the edge of some type's range in place of another.
void mutateDecimal(std::string& input, Random& random);
void mutateWord(std::string& input, Random& random);
void mutateVarint(std::string& input, Random& random);
// Changes, repeats or drops one field at any depth, and keeps the lengths around it right.
void mutateProtobuf(std::string& input, Random& random);

} // namespace dwell::fuzz
