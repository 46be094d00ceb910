#pragma once

#include "app/gui/base/SessionModel.h"

#include <array>

class QWidget;

namespace dwell {

using ViewFunction = QWidget*(SessionModel& session);

ViewFunction makeSummaryView, makeTimelineView, makeLatencyView, makeMissesView, makeThreadsView,
    makeLocksView, makeStacksView, makeFrequencyView, makeMetricsView, makeCompareView, makeSqlView;

struct ViewKind {
    const char* title;
    ViewFunction* make;
    const char* key;
    const char* question; // that it answers
};

// The tabs of a session, in order.
inline constexpr auto Views = std::to_array<ViewKind>({
    {"Summary", makeSummaryView, "Ctrl+1", "What stands out"},
    {"Timeline", makeTimelineView, "Ctrl+2", "What happened when"},
    {"Latency", makeLatencyView, "Ctrl+3", "How long zones, frames and requests took"},
    {"Misses", makeMissesView, "Ctrl+4", "Why they were late"},
    {"Threads", makeThreadsView, "Ctrl+5", "Which threads worked, and what left the others idle"},
    {"Locks", makeLocksView, "Ctrl+6", "Who waited for whom"},
    {"Stacks", makeStacksView, "Ctrl+7", "Which functions and lines took the time"},
    {"Frequency", makeFrequencyView, "Ctrl+8", "How fast the CPUs ran"},
    {"Metrics", makeMetricsView, "Ctrl+9", "What the program counted"},
    {"Compare", makeCompareView, "Ctrl+0", "Whether a change helped"},
    {"SQL", makeSqlView, "Ctrl+L", "Anything else, as a query"},
});

} // namespace dwell
