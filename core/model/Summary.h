#pragma once

#include "core/model/Events.h"
#include "core/model/Track.h"

namespace dwell {

// A run of consecutive events in one lane. With a count of 1 it describes that event exactly.
struct Summary {
    Nanos start = 0; // of the first event
    Nanos end = 0;   // of the last event
    std::int64_t count = 0;
    Nanos busy = 0; // the durations added up
    Nanos longest = 0;
    NameId longestName = NameId::None;

    // Of the values, on Amounts and Levels tracks only.
    double min = 0;
    double max = 0;
    double sum = 0;
    double last = 0;

    TimeRange range() const { return {start, end}; }
    bool operator==(const Summary&) const = default;

    void extend(const Summary& later)
    {
        if (count == 0 || later.count == 0) {
            *this = count == 0 ? later : *this;
            return;
        }
        end = later.end;
        count += later.count;
        busy += later.busy;
        if (later.longest > longest) {
            longest = later.longest;
            longestName = later.longestName;
        }
        min = std::min(min, later.min);
        max = std::max(max, later.max);
        sum += later.sum;
        last = later.last;
    }
};

constexpr bool hasNumbers(Shape shape)
{
    return shape == Shape::Amounts || shape == Shape::Levels;
}

constexpr double toNumber(Value value, Shape shape)
{
    return shape == Shape::Levels ? toLevel(value) : double(value);
}

// Of events[first] to events[last - 1].
Summary summaryOf(const Events& events, std::size_t first, std::size_t last, Shape shape);

} // namespace dwell
