#pragma once

#include "core/model/Events.h"

#include <compare>
#include <optional>

namespace dwell {

// The numbers are those of the probe and of session files.
enum class MetricType { Count = 1, Throughput, Queue, Usage, Histogram };

// Calls are stored added up over intervals this long, counted from the session's start.
constexpr Nanos MetricInterval = 100 * Millisecond;

struct MetricKey {
    NameId node = NameId::None;
    NameId item = NameId::None;
    MetricType type = MetricType::Count;
    std::uint64_t index = 0;

    auto operator<=>(const MetricKey&) const = default;
};

// Of some calls. For counts and usage, the extremes tell only the sign.
struct MetricFigures {
    std::int64_t count = 0;
    std::int64_t sum = 0; // wraps around, like the probe's
    std::int64_t min = std::numeric_limits<std::int64_t>::max();
    std::int64_t max = std::numeric_limits<std::int64_t>::min();

    static MetricFigures of(std::int64_t value) { return {1, value, value, value}; }

    void add(const MetricFigures& other)
    {
        count += other.count;
        sum = std::int64_t(std::uint64_t(sum) + std::uint64_t(other.sum));
        min = std::min(min, other.min);
        max = std::max(max, other.max);
    }
    bool operator==(const MetricFigures&) const = default;
};

struct MetricNode {
    NameId group = NameId::None;
    // Ascending. Bucket n takes values from edges[n] up to, and without, edges[n + 1].
    std::vector<std::int64_t> edges;

    bool operator==(const MetricNode&) const = default;
};

// An event on a Metrics track is a point at the start of an interval, for calls whose values share a class.
// Its name is the node and its tag the item; the rest is in these fields.
enum MetricField : std::size_t { TypeField, MetricIndexField, CountField, SumField, MinField, RangeField };

// The least value of the class that a value is counted in: its bucket if the node has edges, a sixteenth of
// an octave for other histograms and for throughput, and otherwise its sign.
std::int64_t classOf(std::int64_t value, MetricType type, const MetricNode* node);

// The least value of the class after that, if there is one.
std::optional<std::int64_t> classAfter(std::int64_t least, MetricType type, const MetricNode* node);

} // namespace dwell
