#include "core/model/Keys.h"

#include <array>

namespace dwell {
namespace {

template <typename Enum>
struct Entry {
    Enum value;
    std::string_view key;
    std::string_view title = {};
    Unit unit = Unit::None;
};

constexpr auto entries(Role)
{
    using enum Role;
    return std::to_array<Entry<Role>>({
        {Zones, "zones", "Zones"},
        {Messages, "messages", "Messages"},
        {Running, "running", "Running", Unit::Nanoseconds},
        {Runnable, "runnable", "Runnable", Unit::Nanoseconds},
        {Metrics, "metrics", "Metrics"},
        {Requests, "requests", "Requests"},
        {RequestSteps, "request_steps", "Steps"},
        {LooseRequests, "loose_requests", "Other requests"},
        {Frames, "frames", "Frames"},
        {Plot, "plot", "Plot"},
        {ProcessCpu, "process_cpu", "CPU", Unit::Nanoseconds},
        {Memory, "memory", "Memory", Unit::Bytes},
        {MinorFaults, "minor_faults", "Minor faults", Unit::Count},
        {MajorFaults, "major_faults", "Major faults", Unit::Count},
        {ReadBytes, "read_bytes", "Read", Unit::Bytes},
        {WrittenBytes, "written_bytes", "Written", Unit::Bytes},
        {VoluntarySwitches, "voluntary_switches", "Voluntary switches", Unit::Count},
        {InvoluntarySwitches, "involuntary_switches", "Involuntary switches", Unit::Count},
        {TotalCpu, "total_cpu", "CPU", Unit::Nanoseconds},
        {Controls, "controls", "Controls"},
        {CpuBusy, "cpu_busy", "Load", Unit::Nanoseconds},
        {CpuSteal, "cpu_steal", "Steal", Unit::Nanoseconds},
    });
}

constexpr auto entries(Shape)
{
    using enum Shape;
    return std::to_array<Entry<Shape>>(
        {{Spans, "spans"}, {Amounts, "amounts"}, {Levels, "levels"}, {Marks, "marks"}});
}

constexpr auto entries(Source)
{
    using enum Source;
    return std::to_array<Entry<Source>>(
        {{Probe, "probe"}, {Proc, "proc"}, {Switches, "switches"}, {Tracepoints, "tracepoints"}});
}

constexpr auto entries(GapReason)
{
    using enum GapReason;
    return std::to_array<Entry<GapReason>>({{BufferFull, "buffer_full"},
                                            {OverLimit, "over_limit"},
                                            {Damaged, "damaged"},
                                            {NotANumber, "not_a_number"},
                                            {NotObserved, "not_observed"}});
}

constexpr auto entries(Availability)
{
    using enum Availability;
    return std::to_array<Entry<Availability>>(
        {{Available, "available"}, {Limited, "limited"}, {Missing, "missing"}});
}

constexpr auto entries(MetricType)
{
    using enum MetricType;
    return std::to_array<Entry<MetricType>>({{Count, "count"},
                                             {Throughput, "throughput"},
                                             {Queue, "queue"},
                                             {Usage, "usage"},
                                             {Histogram, "histogram"}});
}

constexpr auto entries(SessionState)
{
    using enum SessionState;
    return std::to_array<Entry<SessionState>>(
        {{Recording, "recording"}, {Complete, "complete"}, {Interrupted, "interrupted"}});
}

template <typename Enum>
Entry<Enum> entryOf(Enum value)
{
    static constexpr auto all = entries(Enum{});
    return *std::ranges::find(all, value, &Entry<Enum>::value);
}

} // namespace

template <typename Enum>
std::string_view keyOf(Enum value)
{
    return entryOf(value).key;
}

template <typename Enum>
std::optional<Enum> fromKey(std::string_view key)
{
    static constexpr auto all = entries(Enum{});
    const auto found = std::ranges::find(all, key, &Entry<Enum>::key);
    return found == all.end() ? std::nullopt : std::optional{found->value};
}

std::string_view titleOf(Role role)
{
    return entryOf(role).title;
}

Unit unitOf(Role role)
{
    return entryOf(role).unit;
}

template std::string_view keyOf(Role);
template std::string_view keyOf(Shape);
template std::string_view keyOf(Source);
template std::string_view keyOf(GapReason);
template std::string_view keyOf(Availability);
template std::string_view keyOf(MetricType);
template std::string_view keyOf(SessionState);
template std::optional<Role> fromKey(std::string_view);
template std::optional<Shape> fromKey(std::string_view);
template std::optional<Source> fromKey(std::string_view);
template std::optional<GapReason> fromKey(std::string_view);
template std::optional<Availability> fromKey(std::string_view);
template std::optional<MetricType> fromKey(std::string_view);
template std::optional<SessionState> fromKey(std::string_view);

} // namespace dwell
