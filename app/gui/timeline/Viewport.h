#pragma once

#include "core/base/Time.h"

#include <cmath>
#include <string>
#include <vector>

namespace dwell::timeline {

// Half-open, in columns.
struct Run {
    int left = 0;
    int right = 0;

    int width() const { return right - left; }
    bool operator==(const Run&) const = default;
};

// A range of time laid over columns, each one device pixel wide.
struct Viewport {
    TimeRange range{0, 1};
    int columns = 1;

    double nanosPerColumn() const { return double(range.length()) / columns; }
    Nanos grain() const { return std::max<Nanos>(range.length() / columns, 1); }
    double xOf(Nanos time) const { return double(time - range.begin) / nanosPerColumn(); }
    Nanos timeAt(double x) const { return range.begin + std::llround(x * nanosPerColumn()); }
    // Never empty.
    TimeRange timesOf(Run run) const
    {
        return {timeAt(run.left), std::max(timeAt(run.right), timeAt(run.left) + 1)};
    }
    // What shows of the range: at least one column, or none if it is out of view.
    Run runOf(TimeRange times) const;

    bool operator==(const Viewport&) const = default;
};

struct Tick {
    Nanos time = 0;
    std::string label;
};

// Where whole times would be too long to read, the ticks count from a round time that `base` spells out.
struct Axis {
    std::string base;
    std::vector<Tick> ticks;
};

// Round times counted from `zero`, at least `spacing` columns apart.
Axis axisOf(const Viewport& viewport, Nanos zero, int spacing);

// With as many digits as `resolution` needs: "12.345 678 s".
std::string formatInstant(Nanos offset, Nanos resolution = 1);

} // namespace dwell::timeline
