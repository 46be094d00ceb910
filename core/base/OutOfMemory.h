#pragma once

namespace dwell {

// From now on, the std::bad_alloc of a failed allocation reads like an Error.
void explainLackOfMemory();

} // namespace dwell
