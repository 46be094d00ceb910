// The metric calls in AIR's words, for AIR itself and for our drop-in.
// usage: ROUNDS, for each of the five calls
#include "../../targets/loads.h"

#include <Air.h>

#include <string>

#include <unistd.h>

int main(int argc, char** argv)
{
    if (argc != 2)
        return 2;
    const long rounds = std::stol(argv[1]);
    static Inputs inputs;
    makeInputs(&inputs);
    air_initialize();
    air_activate();
    // AIR ignores a thread's calls until its own thread has found that one.
    sleep(2);
    const double began = secondsOn(CLOCK_MONOTONIC);
    COST(rounds, airlog("counter", "item", index & 3, 1))
    COST(rounds, airlog("queue", "item", index & 3, inputs.values[index & 1023]))
    COST(rounds, airlog("throughput", "item", index & 3, inputs.sizes[index & 1023]))
    COST(rounds, airlog("linear", "item", 0, inputs.values[index & 1023]))
    COST(rounds, airlog("exponential", "item", 0, inputs.values[index & 1023]))
    air_deactivate();
    air_finalize();
    printUsage(began);
}
