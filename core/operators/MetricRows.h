#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Selection.h"

#include <functional>
#include <stop_token>

namespace dwell {

struct MetricRow {
    MetricKey key;
    std::optional<ThreadId> thread;
    MetricFigures total;
    std::map<std::int64_t, MetricFigures> classes; // by classOf

    // Takes in the same row for another stretch of time.
    void add(const MetricRow& other);
};

// What the event at this place on a Metrics track says, unless it is damaged.
std::optional<std::pair<MetricKey, MetricFigures>> metricCallsAt(const Events& events, std::size_t index);

enum class Threads { Together, Apart };

// The calls in the intervals that start in the selection, by node name, item name, index and thread.
std::vector<MetricRow> metricRows(const Snapshot& data, const Selection& selection, Threads threads,
                                  std::stop_token stop);

// The time that those intervals cover, which rates are taken over.
TimeRange metricRange(const Snapshot& data, const Selection& selection);

// The calls of the rows that `isWanted` accepts, in consecutive periods from the start of metricRange. The
// period should be a multiple of MetricInterval; the last may be cut short.
std::vector<MetricFigures> metricSeries(const Snapshot& data, const Selection& selection, Nanos period,
                                        const std::function<bool(const MetricKey&)>& isWanted,
                                        std::stop_token stop);

} // namespace dwell
