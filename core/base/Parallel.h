#pragma once

#include <cstddef>
#include <functional>

namespace dwell {

// An upper bound for the `worker` that parallelFor passes.
std::size_t workerCount();

// Calls body(index, worker) for each index below count, on several threads when there is enough to share.
// No two calls run at once with the same worker. The first exception is rethrown once all have stopped.
void parallelFor(std::size_t count, const std::function<void(std::size_t index, std::size_t worker)>& body);

} // namespace dwell
