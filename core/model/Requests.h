#pragma once

#include <cstddef>

namespace dwell {

// Each request name of a process has three tracks.
//
// Requests overlap, so on the Requests track each takes a free lane, and its steps take the lane of the same
// depth on the RequestSteps track. An event is named after its request or step.
//
// The LooseRequests track holds Marks for the rest: requests that found no free lane, steps of requests that
// never ended, and whatever is unmatched. A mark stands at or after the end of what it describes, and is
// named after the step, or not at all for a whole request.
constexpr int MostRequestLanes = 256;

enum RequestField : std::size_t {
    RequestIndexField,
    KeyField,
    BeforeField, // how much of the request came before this step, or Unmatched
    AfterField,
    // Only on the LooseRequests track:
    AgeField,      // how long before the mark it started
    DurationField, // or Unmatched
};

constexpr int Unmatched = -1;

} // namespace dwell
