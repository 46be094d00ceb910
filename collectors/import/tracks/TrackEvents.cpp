#include "collectors/import/tracks/TrackEvents.h"

#include "collectors/import/tracks/Decimals.h"
#include "core/base/Error.h"
#include "core/model/TraceCategories.h"

#include <fmt/core.h>

namespace dwell {
namespace {

std::string kindOf(char phase)
{
    switch (phase) {
    case 's':
    case 't':
    case 'f': return "flow events";
    case 'N':
    case 'O':
    case 'D': return "object events";
    case '(':
    case ')': return "context events";
    case 'v':
    case 'V': return "memory dumps";
    default:
        return std::isgraph(static_cast<unsigned char>(phase)) != 0 ? fmt::format("phase {}", phase)
                                                                    : "unknown phases";
    }
}

bool isBelievable(Nanos time)
{
    return time >= -ImportContext::LatestTime && time < ImportContext::LatestTime;
}

} // namespace

OriginId TrackEvents::threadOrigin(int pid, int tid)
{
    const auto [entry, isNew] = m_threadOrigins.try_emplace(std::uint64_t(pid) << 32 | std::uint32_t(tid));
    if (isNew)
        entry->second = addOrigin({pid, tid});
    return entry->second;
}

OriginId TrackEvents::addOrigin(Origin origin)
{
    if (m_origins.size() == ImportContext::MostThreads)
        throw Error{fmt::format("the trace has more than {} threads, counters and other tracks",
                                formatCount(ImportContext::MostThreads)),
                    "import a shorter part of it"};
    m_origins.push_back({.origin = std::move(origin)});
    return OriginId(m_origins.size() - 1);
}

bool TrackEvents::admit(Nanos time)
{
    if (!isBelievable(time)) {
        m_context.skip("events with impossible times");
        return false;
    }
    m_context.countEvent();
    m_window = {std::min(m_window.begin, time), std::max(m_window.end, time)};
    return true;
}

NameId TrackEvents::nameOf(std::string_view name)
{
    return m_context.intern(name.empty() ? "(unnamed)" : name.substr(0, LongestText));
}

NameId TrackEvents::nameOf(const PhasedEvent& event)
{
    return event.knownName != NameId::None ? event.knownName : nameOf(event.name);
}

std::int64_t TrackEvents::keep(std::string_view text)
{
    if (text.size() > LongestText)
        return m_texts.add(std::string{text.substr(0, LongestText)} + "…");
    return text.empty() ? NoText : m_texts.add(text);
}

void TrackEvents::add(const PhasedEvent& event)
{
    switch (event.phase) {
    case 'B': addEdge({event.time, keep(event.details), event.origin, nameOf(event)}); break;
    case 'E': addEdge({event.time, keep(event.details), event.origin}); break;
    case 'X': addWhole(event); break;
    case 'i':
    case 'I':
    case 'n':
    case 'R': addInstant(event); break;
    case 'b':
    case 'S': addAsync(event, Kind::AsyncBegin); break;
    case 'T': addAsync(event, Kind::AsyncStep); break;
    case 'e':
    case 'F': addAsync(event, Kind::AsyncEnd); break;
    default: m_context.skip(kindOf(event.phase)); break;
    }
}

bool TrackEvents::skips(std::string_view category)
{
    if (category == SystemCategory)
        m_context.skip("thread states and counters that Dwell exported");
    return category == SystemCategory;
}

void TrackEvents::addEdge(const Edge& edge)
{
    if (!admit(edge.time))
        return;
    Stream& stream = m_origins[indexOf(edge.origin)];
    stream.areEdgesInOrder = std::exchange(stream.lastEdge, edge.time) <= edge.time && stream.areEdgesInOrder;
    m_edges.add(edge);
}

void TrackEvents::addWhole(const PhasedEvent& event)
{
    // Chrome writes -1 for one that has not ended.
    const bool hasEnded = event.duration && *event.duration >= 0;
    const Nanos duration = hasEnded ? std::min(*event.duration, Forever) : 0;
    if (!admit(isBelievable(event.time) ? event.time + duration : event.time) || !admit(event.time))
        return;
    const TimeRange range{event.time, hasEnded ? event.time + duration : Forever};
    std::optional<TimeRange>& last = m_origins[indexOf(event.origin)].lastWhole;
    if (last && !last->isEmpty() && !range.isEmpty())
        m_childrenFirstVotes += int(range.contains(*last)) - int(last->contains(range));
    last = range;
    m_slices.add({range.begin, range.end, keep(event.details), std::uint32_t(event.origin), nameOf(event)});
}

void TrackEvents::addInstant(const PhasedEvent& event)
{
    if (!admit(event.time))
        return;
    m_scratch = event.name.empty() && event.details.empty() ? "(unnamed)" : event.name;
    m_scratch.append(m_scratch.empty() || event.details.empty() ? "" : "\n").append(event.details);
    m_points.add({event.time, keep(m_scratch), event.origin, {}, {}, {}, Kind::Instant});
}

void TrackEvents::addAsync(const PhasedEvent& event, Kind kind)
{
    if (!event.stepOf.empty()) {
        // A step lasts until the next one, so its end says nothing.
        if (kind == Kind::AsyncBegin && admit(event.time))
            m_points.add({event.time, std::int64_t(event.id), event.origin, nameOf(event.stepOf), event.scope,
                          nameOf(event), Kind::AsyncStep});
        return;
    }
    if (event.isFrame)
        kind = kind == Kind::AsyncBegin ? Kind::FrameBegin : Kind::FrameEnd;
    // Chrome names only the beginning, in Perfetto's format.
    const NameId name = kind != Kind::AsyncBegin && event.name.empty() ? NameId::None : nameOf(event);
    if (admit(event.time))
        m_points.add({event.time, std::int64_t(event.id), event.origin, name, event.scope,
                      kind == Kind::AsyncStep ? nameOf(event.step) : NameId::None, kind, event.isGlobal});
}

void TrackEvents::addCounter(OriginId origin, Nanos time, double value)
{
    if (admit(time))
        m_points.add({time, std::bit_cast<std::int64_t>(value), origin, {}, {}, {}, Kind::Counter});
}

void TrackEvents::addSeries(int pid, std::string_view counter, std::string_view series, Nanos time,
                            std::string_view value)
{
    counter = counter.substr(0, LongestText);
    series = series.substr(0, LongestText);
    const std::optional<double> number = parseWhole<double>(value);
    if (!number) {
        m_context.skip("counter values that are no numbers");
        return;
    }
    m_scratch.assign(std::to_string(pid)).append(1, '\0').append(counter).append(1, '\0').append(series);
    const auto [entry, isNew] = m_series.try_emplace(m_scratch);
    if (isNew)
        entry->second = {addOrigin({pid}), std::string{counter}, std::string{series}};
    addCounter(entry->second.origin, time, *number);
}

// A counter with one series goes by its own name, in every process alike.
void TrackEvents::nameSeries()
{
    std::map<std::string_view, std::set<std::string_view>> namesByCounter;
    for (const auto& [key, series] : m_series)
        namesByCounter[series.counter].insert(series.name);
    for (const auto& [key, series] : m_series) {
        const auto& [origin, counter, name] = series;
        std::string& title = (*this)[origin].name = counter;
        if (counter.empty() || namesByCounter[counter].size() > 1)
            title.append(counter.empty() ? "" : " ").append(name);
    }
}

void TrackEvents::addLoss(OriginId origin, Nanos time)
{
    addEdge({time, Edge::LossText, origin});
}

void TrackEvents::addSample(OriginId origin, Nanos time, StackId stack, std::int64_t weight, NameId counted)
{
    m_hasSamples = true;
    // Ranges are half-open, and the last sample belongs inside the session's.
    if (admit(time) && admit(time + 1))
        m_points.add({time, weight, origin, counted, std::uint32_t(stack), {}, Kind::Sample});
}

} // namespace dwell
