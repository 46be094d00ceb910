#include "core/model/Controls.h"

#include "core/base/Error.h"
#include "core/base/Units.h"

#include <array>
#include <utility>

namespace dwell {
namespace {

// From the narrowest.
std::array<ControlTarget, 3> covering(const ControlTarget& target)
{
    return {target, {target.scope == ControlTarget::Group ? ControlTarget::Node : target.scope}, {}};
}

} // namespace

void checkPeriod(Nanos period)
{
    if (period <= 0 || period > 3600 * Second || period % MetricInterval != 0)
        throw Error{"the period cannot be " + formatDuration(double(period)),
                    "choose a multiple of 100ms, up to an hour"};
}

std::string describe(const ControlTarget& target)
{
    if (target.scope == ControlTarget::Everything)
        return "everything";
    const std::string kind = target.scope == ControlTarget::Group  ? "group"
                             : target.scope == ControlTarget::Node ? "node"
                                                                   : "zone";
    return target.name.empty() ? "every " + kind : kind + " '" + target.name + "'";
}

bool ControlState::isOff(const ControlTarget& target) const
{
    return !off.empty() &&
           std::ranges::any_of(covering(target), [this](const auto& each) { return off.contains(each); });
}

std::int64_t ControlState::samplingOf(const ControlTarget& node) const
{
    for (const ControlTarget& each : covering(node)) {
        if (const auto found = sampling.find(each); found != sampling.end())
            return found->second;
    }
    return 1;
}

std::optional<Nanos> ControlState::lastReset(const ControlTarget& target) const
{
    std::optional<Nanos> last;
    for (const ControlTarget& each : covering(target)) {
        if (const auto found = resets.find(each); found != resets.end() && found->second > last)
            last = found->second;
    }
    return last;
}

bool ControlState::apply(const ControlChange& change)
{
    const auto& [time, kind, target, value] = change;
    switch (kind) {
    case ControlChange::Switch: return value != 0 ? off.insert(target).second : off.erase(target) > 0;
    case ControlChange::Reset: resets[target] = time; return true;
    case ControlChange::Sampling:
        if (value <= (target.scope == ControlTarget::Everything ? 1 : 0))
            return sampling.erase(target) > 0;
        return std::exchange(sampling[target], value) != value;
    case ControlChange::Period: break;
    }
    // A configuration or a damaged file may hold any number.
    const Nanos usable = value <= 0
                             ? DefaultPeriod
                             : std::clamp(value - value % MetricInterval, MetricInterval, 3600 * Second);
    return std::exchange(period, usable) != usable;
}

} // namespace dwell
