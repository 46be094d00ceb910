#include "app/gui/timeline/Viewport.h"

#include <fmt/core.h>

#include <array>

namespace dwell::timeline {
namespace {

constexpr Nanos Minute = 60 * Second;
constexpr Nanos Hour = 60 * Minute;

Nanos roundStep(double least)
{
    constexpr std::array clockSteps{30 * Second, Minute, 2 * Minute, 5 * Minute, 10 * Minute, 30 * Minute};
    const bool isOnClock = least > 20.0 * Second;
    for (const Nanos step : clockSteps) {
        if (isOnClock && double(step) >= least)
            return step;
    }
    for (Nanos decade = isOnClock ? Hour : 1;; decade *= 10) {
        for (const int factor : {1, 2, 5}) {
            if (double(decade * factor) >= least)
                return decade * factor;
        }
    }
}

std::string formatIn(Nanos offset, Nanos largest, Nanos resolution)
{
    if (offset == 0)
        return "0";
    if (resolution >= 30 * Second)
        return fmt::format("{}:{:02}:{:02}", offset / Hour, offset / Minute % 60, offset / Second % 60);

    constexpr std::array names{"ns", "µs", "ms", "s"};
    std::size_t scale = 0;
    Nanos unit = 1;
    for (; scale + 1 < names.size() && largest >= unit * 1000; ++scale)
        unit *= 1000;
    std::string text = (offset < 0 ? "-" : "") + std::to_string(std::abs(offset) / unit);
    for (int place = 0; unit > resolution; ++place) {
        unit /= 10;
        text += place == 0 ? "." : place % 3 == 0 ? " " : "";
        text += char('0' + std::abs(offset) / unit % 10);
    }
    return text + ' ' + names[scale];
}

} // namespace

Run Viewport::runOf(TimeRange times) const
{
    if (!range.overlaps(times))
        return {};
    const int left = int(std::clamp(xOf(times.begin), 0.0, columns - 1.0));
    return {left, int(std::clamp(xOf(times.end) + 0.5, left + 1.0, double(columns)))};
}

Axis axisOf(const Viewport& viewport, Nanos zero, int spacing)
{
    const Nanos step = roundStep(viewport.nanosPerColumn() * spacing);
    const TimeRange offsets{std::max<Nanos>(viewport.range.begin - zero, 0), viewport.range.end - zero};
    Axis axis;
    Nanos base = 0;
    if (offsets.end / step > 10'000 && step < Second) {
        Nanos unit = Microsecond;
        while (unit < offsets.length() && unit < Second)
            unit *= 1000;
        base = offsets.begin / unit * unit;
        axis.base = formatInstant(base, unit) + " +";
    }
    for (Nanos offset = (offsets.begin + step - 1) / step * step; offset < offsets.end; offset += step)
        axis.ticks.push_back({zero + offset, formatIn(offset - base, offsets.end - base - 1, step)});
    return axis;
}

std::string formatInstant(Nanos offset, Nanos resolution)
{
    return formatIn(offset, std::abs(offset), std::min(resolution, Second));
}

} // namespace dwell::timeline
