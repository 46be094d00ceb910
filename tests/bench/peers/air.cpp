// The metric calls in AIR's words, for AIR itself and for our drop-in.
// usage: ROUNDS CALL
#include "../../targets/loads.h"

#include <Air.h>

#include <string>

int main(int argc, char** argv)
{
    if (argc != 3)
        return 2;
    const long rounds = std::stol(argv[1]);
    const std::string call = argv[2];
    static Inputs inputs;
    makeInputs(&inputs);
    air_initialize();
    air_activate();
    // AIR ignores calls until its own thread has seen them switched on.
    const double began = secondsOn(CLOCK_MONOTONIC);
    while (secondsOn(CLOCK_MONOTONIC) < began + 0.3)
        work();
    if (call == "counter")
        COST(rounds, airlog("counter", "item", index & 3, 1))
    else if (call == "queue")
        COST(rounds, airlog("queue", "item", index & 3, inputs.values[index & 1023]))
    else if (call == "throughput")
        COST(rounds, airlog("throughput", "item", index & 3, inputs.sizes[index & 1023]))
    else if (call == "linear")
        COST(rounds, airlog("linear", "item", 0, inputs.values[index & 1023]))
    else if (call == "exponential")
        COST(rounds, airlog("exponential", "item", 0, inputs.values[index & 1023]))
    air_deactivate();
    air_finalize();
    printUsage(began);
}
