#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

namespace dwell {

// A duration, or an instant on CLOCK_MONOTONIC.
using Nanos = std::int64_t;

constexpr Nanos Microsecond = 1'000;
constexpr Nanos Millisecond = 1'000'000;
constexpr Nanos Second = 1'000'000'000;

// Later than any event, and small enough that the difference of two instants cannot overflow.
constexpr Nanos Forever = (Nanos{1} << 62) - 1;

// Half-open: begin belongs to the range and end does not.
struct TimeRange {
    Nanos begin = 0;
    Nanos end = 0;

    constexpr Nanos length() const { return std::max<Nanos>(end - begin, 0); }
    constexpr bool isEmpty() const { return end <= begin; }
    constexpr bool contains(Nanos time) const { return begin <= time && time < end; }
    constexpr bool contains(TimeRange other) const { return begin <= other.begin && other.end <= end; }

    // An empty `other` is an instant, which overlaps the range that contains it.
    constexpr bool overlaps(TimeRange other) const
    {
        return other.begin < end && (other.end > begin || other.begin >= begin);
    }

    constexpr TimeRange clippedTo(TimeRange other) const
    {
        const Nanos first = std::max(begin, other.begin);
        return {first, std::max(first, std::min(end, other.end))};
    }

    bool operator==(const TimeRange&) const = default;
};

constexpr TimeRange AllTime{-Forever, Forever};

inline Nanos readClock(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return Nanos{time.tv_sec} * Second + time.tv_nsec;
}

inline Nanos monotonicNow()
{
    return readClock(CLOCK_MONOTONIC);
}

} // namespace dwell
