// The loads in Tracy's macros, for Tracy itself and for our drop-in.
// usage: w1 ZONES | cost ROUNDS | worst SLOTS BURST PAUSE
#include "../../targets/loads.h"

#include <tracy/Tracy.hpp>

#include <string>
#include <vector>

#include <unistd.h>

int main(int argc, char** argv)
{
    const std::vector<std::string> words{argv + 1, argv + argc};
    std::vector<long> numbers(3);
    for (std::size_t index = 1; index < words.size(); ++index)
        numbers.at(index - 1) = std::stol(words[index]);
    for (int waits = 0; !TracyIsConnected && waits < 10'000; ++waits)
        usleep(1000);
    const double began = secondsOn(CLOCK_MONOTONIC);
    if (words.at(0) == "w1")
        W1(ZoneScopedN, numbers[0])
    else if (words[0] == "cost")
        COST(numbers[0], ZoneScopedN("empty"))
    else
        WORST_CASE(numbers[0], numbers[1], numbers[2], ZoneScopedN("empty"));
    printUsage(began);
}
