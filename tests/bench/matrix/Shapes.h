#pragma once

#include "tests/bench/matrix/Workload.h"

#include <vector>

namespace dwell::bench {

struct InputShape {
    std::string name;            // one that starts with "huge" runs only when named
    std::string description;     // of the larger size
    std::vector<Workload> sizes; // one, or one and ten times as much
};

// The first is so small that it shows what each task costs to start.
std::vector<InputShape> inputShapes();

} // namespace dwell::bench
