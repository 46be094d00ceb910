#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Selection.h"

#include <functional>
#include <stop_token>

namespace dwell {

// The stretches of different lanes may overlap each other, and reach beyond the window.
using SpanWindowVisitor = std::function<void(TimeRange window, std::span<const TimeRange> stretches)>;

// Visits the selected spans that a thread can be inside: its zones, and its process's frames or requests when
// those are asked for. The range is cut into windows with a bounded number of spans, which keeps memory flat.
void forEachSpanWindow(const Snapshot& data, const Selection& selection, ThreadId thread, TimeRange range,
                       const std::stop_token& stop, const SpanWindowVisitor& visit);

// The latest end of a window that starts at `from` and holds a bounded number of the thread's selected spans.
Nanos spanHorizon(const Snapshot& data, const Selection& selection, ThreadId thread, Nanos from);

// The parts of the range in which any of the threads is inside a selected span, or all of it if the selection
// picks no spans. In order and disjoint.
std::vector<TimeRange> selectedTimes(const Snapshot& data, const Selection& selection,
                                     std::span<const ThreadId> threads, TimeRange range,
                                     const std::stop_token& stop);

// Visits the thread's zones that overlap the range, at every depth and open ones too, clipped to it.
void forEachZone(const Snapshot& data, ThreadId thread, TimeRange range,
                 const std::function<void(const Event&)>& visit);

} // namespace dwell
