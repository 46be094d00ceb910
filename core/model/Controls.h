#pragma once

#include "core/model/Metrics.h"

#include <map>
#include <set>

namespace dwell {

constexpr Nanos DefaultPeriod = Second;

// Throws Error unless it is a whole number of metric intervals, up to an hour.
void checkPeriod(Nanos period);

// What a command applies to. The numbers are those of session files.
struct ControlTarget {
    enum Scope { Everything, Group, Node, Zone }; // a node is a metric or a request

    Scope scope = Everything;
    std::string name; // empty for all nodes, or all zones

    auto operator<=>(const ControlTarget&) const = default;
};

// "everything", "node 'disk'", "every zone".
std::string describe(const ControlTarget& target);

// A command for a group is stored as one for each of its nodes.
struct ControlChange {
    enum Kind {
        Switch,   // value: 1 for off
        Reset,    // cumulative figures count from here
        Sampling, // value: queues keep one call in this many; 0 makes a node follow the common ratio
        Period,   // value: nanoseconds
    };

    Nanos time = 0;
    Kind kind = Switch;
    ControlTarget target;
    std::int64_t value = 0;
};

// A mark on a Controls track is named after its target, and has these fields.
enum ControlField : std::size_t { ControlKindField, ControlScopeField, ControlValueField };

// The settings at one moment.
struct ControlState {
    Nanos period = DefaultPeriod;
    std::set<ControlTarget> off;
    std::map<ControlTarget, std::int64_t> sampling; // Everything has the common ratio, unless that is 1
    std::map<ControlTarget, Nanos> resets;          // the last of each

    // These take wider targets into account: a zone is off while everything is.
    bool isOff(const ControlTarget& target) const;
    std::int64_t samplingOf(const ControlTarget& node) const;
    std::optional<Nanos> lastReset(const ControlTarget& target) const;

    // Returns whether that changed anything.
    bool apply(const ControlChange& change);
};

} // namespace dwell
