#include "app/gui/timeline/Hit.h"

#include "app/gui/timeline/SampleRow.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/Scope.h"
#include "core/model/Delays.h"
#include "core/model/FunctionNames.h"
#include "core/model/Requests.h"
#include "core/operators/blame/LockBlame.h"
#include "core/operators/series/ControlHistory.h"
#include "core/operators/spans/RequestStatistics.h"
#include "core/operators/threads/CpuRuns.h"

#include <fmt/core.h>

namespace dwell::timeline {
namespace {

SpanRef spanAt(const Snapshot& data, LaneId lane, std::int64_t index)
{
    return {lane, index, eventAt(data, lane, index)};
}

Hit openHit(const Snapshot& data, LaneId lane, const Event& event)
{
    return {Hit::OpenSpan, sectionOf(data, data.lane(lane).track), event.range(), SpanRef{lane, -1, event}};
}

bool isDropped(const Snapshot& data, LaneId lane, std::int64_t index)
{
    return !chunkAt(data, lane, index, Reuse::Likely);
}

// The event of the lane, finished or not, that is under way at that time.
std::optional<Hit> covering(const Snapshot& data, LaneId lane, Nanos time)
{
    for (const Event& open : data.openSpansOf(lane)) {
        if (open.range().contains(time))
            return openHit(data, lane, open);
    }
    const std::int64_t index = firstStartingFrom(data, lane, time + 1) - 1;
    if (index < 0 || isDropped(data, lane, index))
        return std::nullopt;
    const SpanRef span = spanAt(data, lane, index);
    return span.event.end > time ? std::optional{hitOf(data, span)} : std::nullopt;
}

// Shrinks `quiet` to the pause in the lane around a time that no event covers.
void narrowToPause(TimeRange& quiet, const Snapshot& data, LaneId lane, Nanos time)
{
    const std::int64_t next = firstStartingFrom(data, lane, time + 1);
    if (next > 0)
        quiet.begin = std::max(quiet.begin, eventAt(data, lane, next - 1).end);
    if (next < data.lane(lane).total.count)
        quiet.end = std::min(quiet.end, eventAt(data, lane, next).start);
    for (const Event& open : data.openSpansOf(lane))
        quiet = quiet.clippedTo(open.start > time ? TimeRange{-Forever, open.start}
                                                  : TimeRange{open.end, Forever});
}

std::optional<Hit> stateAt(const Snapshot& data, SectionId section, Nanos time)
{
    const auto thread = ThreadId(section.index);
    TimeRange quiet = data.lifetime(thread);
    if (!quiet.contains(time))
        return std::nullopt;
    const bool isPolled = hasPolledStates(data, thread);
    for (const TrackId id : data.tracksOf(thread)) {
        const Track& track = data.track(id);
        // Beside exact spans, amounts only make up for what the spans miss.
        if ((track.role != Role::Running && track.role != Role::Runnable) ||
            (track.shape == Shape::Amounts) != isPolled)
            continue;
        for (const LaneId lane : data.lanesOf(id)) {
            if (const std::optional<Hit> hit = covering(data, lane, time)) {
                const Hit::Kind exact = track.role == Role::Running ? Hit::Running : Hit::Runnable;
                return Hit{isPolled ? Hit::Mixed : exact, section, hit->range, hit->span};
            }
            narrowToPause(quiet, data, lane, time);
        }
    }
    for (const TimeRange& unknown : unknownStates(data, thread)) {
        if (unknown.contains(time))
            return Hit{Hit::Unknown, section, unknown.clippedTo(quiet)};
        quiet = quiet.clippedTo(unknown.begin > time ? TimeRange{-Forever, unknown.begin}
                                                     : TimeRange{unknown.end, Forever});
    }
    const ThreadTimes times = threadTimesIn(data, thread, quiet);
    return Hit{times.sleeping < times.total - times.total / 10 ? Hit::Mixed : Hit::Sleeping, section, quiet};
}

Hit droppedHit(const Snapshot& data, const RowLayout& layout, const Box& box)
{
    std::string text = countOf(box.count, "event");
    if (box.longest > 0)
        text +=
            fmt::format("; the longest is {}, {}", data.name(box.name), formatDuration(double(box.longest)));
    return {.kind = Hit::Dropped, .section = layout.section.id, .range = box.range, .text = text};
}

bool areStatesDropped(const Snapshot& data, ThreadId thread, TimeRange times)
{
    return std::ranges::any_of(data.tracksOf(thread), [&](TrackId track) {
        const Role role = data.track(track).role;
        return (role == Role::Running || role == Role::Runnable) &&
               !droppedIn(data, data.lanesOf(track).front(), times).empty();
    });
}

std::optional<Hit> boxAt(const Snapshot& data, const RowLayout& layout, int column, int reach)
{
    const Box* best = nullptr;
    const auto distance = [&](const Box& box) {
        return std::max({box.run.left - column, column + 1 - box.run.right, 0});
    };
    // An outlier attracts the pointer, and after that the nearest box wins.
    const auto rank = [&](const Box& box) { return std::pair{!box.isOutlier, distance(box)}; };
    for (const Box& box : layout.boxes) {
        if (distance(box) <= (box.kind == Box::Narrow ? reach : 0) && (!best || rank(box) < rank(*best)))
            best = &box;
    }
    if (!best)
        return std::nullopt;

    const LaneId lane = *layout.row.lane;
    if (best->kind == Box::Unfinished)
        return openHit(data, lane,
                       *std::ranges::find(data.openSpansOf(lane), best->range.begin, &Event::start));
    const std::optional<std::int64_t> longest =
        best->longest > 0 ? longestIn(data, lane, best->range) : std::nullopt;
    const std::int64_t index = longest ? *longest : firstStartingFrom(data, lane, best->range.begin);
    if (isDropped(data, lane, index))
        return droppedHit(data, layout, *best);
    Hit hit = hitOf(data, spanAt(data, lane, index));
    hit.among = best->count;
    return hit;
}

// A picked span may be neither the longest in its box nor as wide as the bar that marks it.
std::optional<Hit> pickAt(const Scene& scene, const RowLayout& layout, int column, int reach)
{
    if (!scene.picks || !scene.picks->contains(*layout.row.lane))
        return std::nullopt;
    const TimeRange near = scene.viewport.timesOf({column - reach, column + reach + 1});
    for (const TimeRange& stretch : scene.picks->at(*layout.row.lane)) {
        if (near.overlaps(stretch) && scene.viewport.runOf(stretch).width() <= reach)
            return covering(*scene.data, *layout.row.lane, stretch.begin);
    }
    return std::nullopt;
}

std::string describeLoss(const Gap& gap)
{
    return (gap.lostEvents > 0 ? countOf(gap.lostEvents, "event") + ": " : "") + std::string{reasonFor(gap)};
}

std::optional<Hit> lossAt(const Snapshot& data, const RowLayout& layout, TimeRange times)
{
    for (const Gap& gap : data.catalog().gaps) {
        if (times.overlaps(gap.range) && affects(data, gap, *layout.row.track))
            return Hit{.kind = Hit::Loss,
                       .section = layout.section.id,
                       .range = gap.range,
                       .text = describeLoss(gap)};
    }
    for (const Pause& pause : pausesIn(data, AllTime)) {
        if (times.overlaps(pause.range) && affects(data, pause, *layout.row.track))
            return Hit{.kind = Hit::Loss,
                       .section = layout.section.id,
                       .range = pause.range,
                       .text = "Switched off: " + describe(pause.target)};
    }
    return std::nullopt;
}

std::optional<Hit> readingAt(const RowLayout& layout, int column, TimeRange times)
{
    const auto step =
        std::ranges::upper_bound(layout.steps, column, {}, [](const Step& each) { return each.run.right; });
    if (step == layout.steps.end() || step->run.left > column)
        return std::nullopt;
    const std::string text =
        layout.format(step->low) + (step->low == step->high ? "" : " to " + layout.format(step->high));
    return Hit{.kind = Hit::Reading, .section = layout.section.id, .range = times, .text = text};
}

void describeName(Details& details, const Snapshot& data, SectionId id)
{
    details.title = fullNameOf(data, id);
    if (id.kind == SectionId::Process)
        details.facts.push_back({"Command", data.process(ProcessId(id.index)).command});
    if (id.kind == SectionId::Process || id.kind == SectionId::Thread) {
        const TimeRange life = lifetimeOf(data, id);
        details.facts.push_back({"Start", formatInstant(life.begin - data.range().begin, Microsecond)});
        details.facts.push_back({"Recorded for", formatDuration(double(life.length()))});
    }
}

std::string titleOf(const Snapshot& data, const Hit& hit)
{
    switch (hit.kind) {
    case Hit::Span: return data.name(hit.span->event.name);
    case Hit::OpenSpan: return data.name(hit.span->event.name) + " (unfinished)";
    case Hit::Message: return textAt(data, hit.span->lane, hit.span->index);
    case Hit::Running: return "Running";
    case Hit::Runnable: return "Runnable: waiting for a CPU";
    case Hit::Sleeping: return "Sleeping";
    case Hit::Unknown: return "State unknown";
    case Hit::Mixed: return hit.span ? "Between two polls" : "Several states";
    case Hit::Loss: return "Lost data";
    case Hit::Dropped: return "Outline only: the detail was dropped";
    case Hit::Sample: return shortNameOf((*data.stacks())[functionOf(data, hit.span->event)].name);
    default: return hit.text;
    }
}

// A fact for each line, as far as there is room. The last takes all the rest.
void describeText(std::vector<Fact>& facts, std::string_view text)
{
    constexpr int MostLines = 8;
    for (int line = 1; !text.empty(); ++line) {
        const std::size_t end = line < MostLines ? text.find('\n') : std::string_view::npos;
        facts.push_back({line == 1 ? "Text" : "", std::string{text.substr(0, end)}});
        text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    }
}

void describeRequest(std::vector<Fact>& facts, const Snapshot& data, const Hit& hit)
{
    scan(data, hit.span->lane, {hit.span->index, hit.span->index + 1}, [&](const Slice& slice) {
        facts.push_back(
            {"Index", std::to_string(std::uint64_t(slice.events.field(RequestIndexField, slice.first)))});
        facts.push_back(
            {"Key", fmt::format("{0} ({0:#x})", std::uint64_t(slice.events.field(KeyField, slice.first)))});
    });
    if (const std::optional<Hit> request = parentOf(data, hit))
        facts.push_back({"Whole request", formatDuration(double(request->range.length()))});
}

void describeEvent(Details& details, const Snapshot& data, const Hit& hit)
{
    const Event& event = hit.span->event;
    std::vector<Fact>& facts = details.facts;
    const Role role = data.track(data.lane(hit.span->lane).track).role;
    const bool isZone = role == Role::Zones;
    if (role == Role::Requests || role == Role::RequestSteps)
        describeRequest(facts, data, hit);
    if (hit.kind == Hit::Span && isZone)
        facts.push_back({"Self time", formatDuration(double(event.selfTime()))});
    if (hit.kind == Hit::Span && role == Role::Frames)
        facts.push_back({"Frame", formatCount(hit.span->index + 1)});
    if (event.value != NoValue && hit.kind == Hit::Running)
        facts.push_back({"CPU", std::to_string(event.value)});
    if (const auto waker = threadIn(data.catalog(), event.value); waker && hit.kind == Hit::Runnable)
        facts.push_back({"Woken by", describeThread(data, *waker)});
    if (const std::optional<ThreadId> thread = threadRunIn(data, hit))
        facts.push_back({"Thread", fullNameOf(data, {SectionId::Thread, indexOf(*thread)})});
    if (role == Role::LockWaits)
        facts.push_back({"Waited for", nameOfLock(data, *data.track(data.lane(hit.span->lane).track).process,
                                                  event.value)});
    if (!isZone)
        return;
    if (event.value != NoValue)
        facts.push_back({"Value", formatCount(event.value)});
    // A tag covers the zones inside its own.
    std::optional<Hit> tagged = hit;
    while (tagged && tagged->span->event.tag == NameId::None)
        tagged = parentOf(data, *tagged);
    if (tagged)
        facts.push_back({"Tag", data.name(tagged->span->event.tag)});
    if (const std::optional<Hit> parent = parentOf(data, hit))
        facts.push_back({"Parent", titleOf(data, *parent)});
    if (hit.kind == Hit::Span)
        describeText(facts, textAt(data, hit.span->lane, hit.span->index));
}

} // namespace

std::optional<Hit> hitAt(const Scene& scene, QPoint point, int reach)
{
    const auto found = std::ranges::find_if(
        scene.rows, [&](const RowLayout& each) { return point.y() < scene.yOf(each.row.bottom()); });
    if (found == scene.rows.end() || point.y() < scene.plot.top() || point.x() > scene.plot.right())
        return std::nullopt;

    const Snapshot& data = *scene.data;
    const RowLayout& layout = *found;
    const SectionId section = layout.section.id;
    const int column = point.x() - scene.plot.left();
    if (column < 0 || layout.row.kind == RowKind::Lifetime)
        return Hit{Hit::Name, section, lifetimeOf(data, section)};

    const TimeRange times = scene.viewport.timesOf({column, column + 1});
    if (layout.row.kind == RowKind::States) {
        const TimeRange alive = times.clippedTo(lifetimeOf(data, section));
        if (!alive.isEmpty() && areStatesDropped(data, ThreadId(section.index), alive))
            return Hit{
                .kind = Hit::Dropped, .section = section, .range = alive, .text = "The share of each state"};
        const std::optional<Hit> hit = stateAt(data, section, alive.begin + alive.length() / 2);
        if (alive.isEmpty() || !hit)
            return std::nullopt;
        return hit->range.length() < alive.length() ? Hit{Hit::Mixed, section, alive} : hit;
    }
    std::optional<Hit> hit =
        layout.boxes.empty() ? readingAt(layout, column, times) : pickAt(scene, layout, column, reach);
    if (!hit)
        hit = layout.row.kind == RowKind::Samples ? sampleAt(scene, layout.row, column, reach)
                                                  : boxAt(data, layout, column, reach);
    if (!hit && !layout.lost.empty())
        hit = lossAt(data, layout, scene.viewport.timesOf({column - reach, column + reach + 1}));
    return hit;
}

Hit hitOf(const Snapshot& data, const SpanRef& span)
{
    const TrackId track = data.lane(span.lane).track;
    const Hit::Kind mark = data.track(track).role == Role::Samples ? Hit::Sample : Hit::Message;
    return {data.shapeOf(span.lane) == Shape::Marks ? mark : Hit::Span, sectionOf(data, track),
            span.event.range(), span};
}

std::optional<Hit> neighbourOf(const Snapshot& data, const Hit& hit, Direction direction)
{
    const bool isForward = direction == Direction::Forward;
    if (hit.isState())
        return stateAt(data, hit.section, isForward ? hit.range.end : hit.range.begin - 1);
    if (!hit.span)
        return std::nullopt;

    const LaneId lane = hit.span->lane;
    const bool isOpen = hit.kind == Hit::OpenSpan;
    const std::int64_t index = isOpen
                                   ? firstStartingFrom(data, lane, hit.range.begin + 1) - (isForward ? 0 : 1)
                                   : hit.span->index + (isForward ? 1 : -1);
    std::optional<Hit> best;
    if (index >= 0 && index < data.lane(lane).total.count && !isDropped(data, lane, index))
        best = hitOf(data, spanAt(data, lane, index));
    for (const Event& open : data.openSpansOf(lane)) {
        const auto isBefore = [&](Nanos first, Nanos second) {
            return isForward ? first < second : first > second;
        };
        if (isBefore(hit.range.begin, open.start) && (!best || isBefore(open.start, best->range.begin)))
            best = openHit(data, lane, open);
    }
    return best;
}

std::optional<Hit> parentOf(const Snapshot& data, const Hit& hit)
{
    if (!hit.span)
        return std::nullopt;
    if (const std::optional<LaneId> requests = requestLaneOf(data, hit.span->lane))
        return covering(data, *requests, hit.range.begin);
    const Lane& lane = data.lane(hit.span->lane);
    if (lane.depth == 0 || data.track(lane.track).role != Role::Zones)
        return std::nullopt;
    return covering(data, data.lanesOf(lane.track)[std::size_t(lane.depth - 1)], hit.range.begin);
}

bool isOfAKind(const Snapshot& data, const Hit& hit)
{
    if (hit.kind != Hit::Span && hit.kind != Hit::OpenSpan)
        return false;
    const Role role = data.track(data.lane(hit.span->lane).track).role;
    return std::ranges::count(SpanRoles, role) > 0 || role == Role::RequestSteps || threadRunIn(data, hit);
}

std::optional<ThreadId> threadRunIn(const Snapshot& data, const Hit& hit)
{
    if (!hit.span || !holdsCpuRuns(data.track(data.lane(hit.span->lane).track)))
        return std::nullopt;
    return threadIn(data.catalog(), hit.span->event.value);
}

QRect rectOf(const Scene& scene, const Hit& hit)
{
    const Run run = scene.viewport.runOf(hit.range);
    const auto layout = std::ranges::find_if(scene.rows, [&](const RowLayout& each) {
        if (hit.isState())
            return each.section.id == hit.section && each.row.kind == RowKind::States;
        return hit.span ? each.row.lane == hit.span->lane
                        : hit.kind == Hit::Reading && each.section.id == hit.section;
    });
    return run.width() == 0 || layout == scene.rows.end() ? QRect{} : scene.rectOf(layout->row, run);
}

Details describe(const Snapshot& data, const Hit& hit)
{
    Details details;
    if (hit.kind == Hit::Name) {
        describeName(details, data, hit.section);
        return details;
    }
    details.title = titleOf(data, hit);
    std::vector<Fact>& facts = details.facts;
    if (hit.kind == Hit::Dropped)
        facts.push_back({"Kept", hit.text});
    const bool isOfThread = hit.section.kind == SectionId::Thread;
    const auto thread = ThreadId(hit.section.index);
    const bool isInstant = hit.kind == Hit::Message || hit.kind == Hit::Reading || hit.kind == Hit::Sample;
    if (!isInstant) {
        const bool isOpen = hit.span && hit.span->index < 0;
        facts.push_back(
            {"Duration", (isOpen ? "at least " : "") + formatDuration(double(hit.range.length()))});
    }
    facts.push_back(
        {isInstant ? "Time" : "Start", formatInstant(hit.range.begin - data.range().begin,
                                                     hit.kind == Hit::Reading ? hit.range.length() : 1)});
    facts.push_back(isOfThread ? Fact{"Thread", describeThread(data, thread)}
                               : Fact{"Track", fullNameOf(data, hit.section)});
    if (hit.span)
        describeEvent(details, data, hit);
    describeStack(facts, data, hit);
    if (hit.kind == Hit::Loss)
        facts.push_back({"Cause", hit.text});
    if (isOfThread && (hit.kind == Hit::Span || hit.kind == Hit::OpenSpan || hit.kind == Hit::Mixed)) {
        details.times = threadTimesIn(data, thread, hit.range);
        details.isEstimate = hasPolledStates(data, thread);
        if (details.isEstimate && hit.kind != Hit::Mixed && hit.range.length() < ShortestPolledSpan)
            details.times.reset();
    }
    if (hit.kind == Hit::Sleeping) {
        const ThreadTimes times = threadTimesIn(data, thread, hit.range);
        details.times = times.sleeping < times.total ? std::optional{times} : std::nullopt;
        details.isEstimate = true;
    }
    return details;
}

std::vector<Fact> factsOf(const ThreadTimes& times, bool isEstimate)
{
    std::vector<Fact> facts;
    const auto add = [&](const char* label, Nanos time, bool isRough) {
        if (time > 0)
            facts.push_back(
                {label,
                 fmt::format("{}{} ({})", isRough ? "about " : "", formatDuration(double(time)),
                             formatQuantity(100.0 * double(time) / double(times.total), Unit::Percent))});
    };
    add("Running", times.running, isEstimate);
    add("Runnable", times.runnable, isEstimate);
    add("Sleeping", times.sleeping, isEstimate);
    add("Unknown", times.unknown, false);
    return facts;
}

} // namespace dwell::timeline
