#include "app/gui/timeline/Layout.h"

#include "core/base/Parallel.h"
#include "core/model/PlotUnits.h"
#include "core/operators/series/ControlHistory.h"
#include "core/operators/threads/CpuRuns.h"

#include "core/operators/Rate.h"
#include "core/operators/spans/RequestStatistics.h"
#include "core/operators/spans/SpanSearch.h"
#include "core/operators/threads/ThreadTimes.h"

namespace dwell::timeline {
namespace {

// In logical pixels.
constexpr double NarrowestWideBox = 5;
constexpr double NarrowestCaption = 60;

void addBox(std::vector<Box>& boxes, const Summary& cell, Box::Kind kind, const Viewport& viewport)
{
    Run run = viewport.runOf(cell.range());
    if (run.width() == 0)
        return;
    if (!boxes.empty() && run.left < boxes.back().run.right) {
        Box& last = boxes.back();
        if (run.right <= last.run.right && last.kind == Box::Narrow && kind == Box::Narrow) {
            last.range.end = cell.end;
            last.count += cell.count;
            last.busy += cell.busy;
            last.name = cell.longest > last.longest ? cell.longestName : last.name;
            last.longest = std::max(last.longest, cell.longest);
            return;
        }
        // A wide neighbour can spare the column.
        if (last.kind != Box::Narrow && run.right <= last.run.right && last.run.width() > 1)
            last.run.right = std::max(run.left, last.run.left + 1);
        run = {last.run.right, std::max(run.right, last.run.right + 1)};
    }
    boxes.push_back({run, cell.range(), cell.count, cell.busy, cell.longest, cell.longestName, kind});
}

void markOutliers(RowLayout& layout)
{
    constexpr std::size_t FewestBoxes = 8;
    constexpr Nanos TimesLonger = 5;
    constexpr std::size_t MostOutliers = 5;

    std::vector<Nanos> longest;
    longest.reserve(layout.boxes.size());
    for (const Box& box : layout.boxes) {
        if (box.kind == Box::Narrow)
            longest.push_back(box.longest);
    }
    if (longest.empty())
        return;
    layout.longestNarrow = std::ranges::max(longest);
    if (longest.size() < FewestBoxes)
        return;

    const auto usual = longest.begin() + std::ptrdiff_t(longest.size() / 4);
    std::ranges::nth_element(longest, usual, std::greater{});
    Nanos least = std::max<Nanos>(*usual, 1) * TimesLonger;
    if (longest.size() / 4 > MostOutliers) {
        const auto last = longest.begin() + MostOutliers - 1;
        std::nth_element(longest.begin(), last, usual, std::greater{});
        least = std::max(least, *last);
    }
    // Next to a namesake that is plainly longer, a mark would mislead.
    const auto hasWideNamesake = [&](const Box& box) {
        return std::ranges::any_of(layout.boxes, [&](const Box& other) {
            return other.kind == Box::Wide && other.name == box.name;
        });
    };
    for (Box& box : layout.boxes)
        box.isOutlier = box.kind == Box::Narrow && box.longest >= least && !hasWideNamesake(box);
}

void layOutEvents(RowLayout& layout, const Snapshot& data, const Viewport& viewport, double scale)
{
    const LaneId lane = *layout.row.lane;
    const double wide = NarrowestWideBox * scale * viewport.nanosPerColumn();
    const std::vector<Summary> cells = summarize(data, lane, viewport.range, viewport.grain());
    std::span<const Event> open = data.openSpansOf(lane);
    const auto addOpenBefore = [&](Nanos time) {
        for (; !open.empty() && open.front().start < time; open = open.subspan(1)) {
            const Event& span = open.front();
            addBox(layout.boxes, {span.start, span.end, 1, span.duration(), span.duration(), span.name},
                   Box::Unfinished, viewport);
        }
    };
    layout.boxes.reserve(std::min(cells.size(), std::size_t(viewport.columns)) + open.size());
    for (const Summary& cell : cells) {
        addOpenBefore(cell.start);
        addBox(layout.boxes, cell, cell.count == 1 && double(cell.longest) >= wide ? Box::Wide : Box::Narrow,
               viewport);
    }
    addOpenBefore(Forever);
}

void addCaptions(RowLayout& layout, const Snapshot& data, const Viewport& viewport, double scale)
{
    for (std::size_t index = 0; index < layout.boxes.size(); ++index) {
        const Box& box = layout.boxes[index];
        const Run room{box.run.right,
                       index + 1 < layout.boxes.size() ? layout.boxes[index + 1].run.left : viewport.columns};
        if (box.count != 1 || room.width() < NarrowestCaption * scale)
            continue;
        const LaneId lane = *layout.row.lane;
        layout.captions.push_back({room, textAt(data, lane, firstStartingFrom(data, lane, box.range.begin))});
    }
}

void layOutStates(RowLayout& layout, const Snapshot& data, const Viewport& viewport)
{
    if (layout.alive.width() == 0)
        return;
    const auto thread = ThreadId(layout.section.id.index);
    const StateShares shares = stateShares(data, thread, viewport.range, std::size_t(viewport.columns));
    layout.isEstimate = hasPolledStates(data, thread);
    for (int column = layout.alive.left; column < layout.alive.right; ++column) {
        const auto at = std::size_t(column);
        // Of the time alive, so that a thread that is briefer than a column still shows what it did.
        const auto share = [&](const std::vector<double>& part) {
            return shares.alive[at] > 0 ? float(std::min(part[at] / shares.alive[at], 1.0)) : 0.0F;
        };
        const StateStep step{
            {column, column + 1}, share(shares.running), share(shares.runnable), share(shares.unknown)};
        const auto isSame = [](float first, float second) {
            return std::abs(first - second) <= 1e-4F * std::max(first, second);
        };
        StateStep* last = layout.states.empty() ? nullptr : &layout.states.back();
        if (last && isSame(last->running, step.running) && isSame(last->runnable, step.runnable) &&
            isSame(last->unknown, step.unknown))
            last->run.right = step.run.right;
        else
            layout.states.push_back(step);
    }
}

void addStep(std::vector<Step>& steps, const Step& step)
{
    if (step.run.width() <= 0)
        return;
    const auto isSame = [](double first, double second) {
        return std::abs(first - second) <= 1e-12 * std::abs(first);
    };
    if (!steps.empty() && isSame(steps.back().low, step.low) && isSame(steps.back().high, step.high))
        steps.back().run.right = step.run.right;
    else
        steps.push_back(step);
}

// A frequency is unknown before its first event, and where it is negative.
void hatchUnknownRates(RowLayout& layout)
{
    std::erase_if(layout.steps, [](const Step& step) { return step.high < 0; });
    int reached = layout.alive.left;
    const auto hatchUntil = [&](int column) {
        if (column > reached)
            layout.lost.push_back({reached, column});
    };
    for (Step& step : layout.steps) {
        hatchUntil(step.run.left);
        reached = step.run.right;
        step.low = step.low < 0 ? step.high : step.low;
    }
    hatchUntil(layout.alive.right);
}

void layOutLevels(RowLayout& layout, const Snapshot& data, const Viewport& viewport)
{
    const LaneId lane = *layout.row.lane;
    std::vector<Step>& steps = layout.steps;
    std::optional<double> held;
    if (const std::int64_t first = firstStartingFrom(data, lane, viewport.range.begin); first > 0)
        held = toLevel(eventAt(data, lane, first - 1).value);
    const auto reached = [&] { return steps.empty() ? 0 : steps.back().run.right; };
    const auto holdUntil = [&](int column) {
        if (held)
            addStep(steps, {{reached(), column}, *held, *held});
    };
    for (const Summary& cell : summarize(data, lane, viewport.range, viewport.grain())) {
        const Run run = viewport.runOf(cell.range());
        if (run.width() == 0)
            continue;
        holdUntil(run.left);
        if (run.right > reached()) {
            steps.push_back({{std::max(run.left, reached()), run.right}, cell.min, cell.max});
        } else {
            steps.back().low = std::min(steps.back().low, cell.min);
            steps.back().high = std::max(steps.back().high, cell.max);
        }
        held = cell.last;
    }
    holdUntil(layout.alive.right);

    layout.unit = unitOf(data.catalog(), data.track(*layout.row.track));
    const bool isRate = layout.unit == Unit::Hertz || layout.unit == Unit::Kilohertz;
    if (isRate)
        hatchUnknownRates(layout);
    if (steps.empty())
        return;
    layout.ceiling = std::ranges::max(steps, {}, &Step::high).high;
    layout.floor = layout.unit == Unit::Bytes || isRate ? 0 : std::ranges::min(steps, {}, &Step::low).low;
}

// Without a track of its own, a process shows the sum of its threads, and the machine the mean of its CPUs.
std::vector<TrackId> tracksOfRate(const Snapshot& data, const RowLayout& layout)
{
    if (layout.row.track)
        return {*layout.row.track};
    if (layout.section.id.kind != SectionId::Process)
        return data.tracksWith(Role::CpuBusy);
    std::vector<TrackId> tracks = data.tracksWith(Role::Running);
    std::erase_if(tracks,
                  [&](TrackId id) { return data.track(id).process != ProcessId(layout.section.id.index); });
    return tracks;
}

void layOutRate(RowLayout& layout, const Snapshot& data, const Viewport& viewport)
{
    const std::vector<TrackId> tracks = tracksOfRate(data, layout);
    if (layout.alive.width() == 0 || tracks.empty())
        return;
    const Role role = data.track(tracks.front()).role;
    const bool isLoad = unitOf(role) == Unit::Nanoseconds;
    layout.unit = isLoad ? Unit::Percent : unitOf(role);

    // Wider buckets keep the load of 256 CPUs about as cheap as that of 16.
    const int bucketCount =
        std::max(viewport.columns / int(std::min<std::size_t>(tracks.size() / 16 + 1, 8)), 1);
    std::vector<double> buckets(std::size_t(bucketCount), 0.0);
    for (const TrackId track : tracks)
        addAmounts(data, track, viewport.range, buckets);
    const double factor = (isLoad ? 100.0 : double(Second)) * bucketCount / double(viewport.range.length()) /
                          double(role == Role::CpuBusy ? tracks.size() : 1);
    // While recording, the load after the last poll is not known yet.
    int end = layout.alive.right;
    if (role == Role::CpuBusy && data.info().state != SessionState::Complete &&
        !holdsCpuRuns(data.track(tracks.front()))) {
        TimeRange polled{data.range().begin, data.range().begin};
        for (const TrackId track : data.tracksWith(Role::CpuBusy))
            polled.end = std::max(polled.end, data.lane(data.lanesOf(track).front()).total.end);
        end = viewport.runOf(polled).right;
    }
    for (int column = layout.alive.left; column < end; ++column) {
        const double rate = buckets[std::size_t(column * bucketCount / viewport.columns)] * factor;
        addStep(layout.steps, {{column, column + 1}, rate, rate});
        layout.ceiling = std::max(layout.ceiling, rate);
    }
    // Whole CPUs. Polls are not instant, so a full one can read a little over.
    if (isLoad)
        layout.ceiling = role == Role::ProcessCpu || role == Role::Running
                             ? std::max(std::ceil(layout.ceiling / 100 - 0.1), 1.0) * 100
                             : 100;
}

std::vector<Run> lostRuns(const Snapshot& data, std::span<const Gap> gaps, std::span<const Pause> pauses,
                          TrackId track, const Viewport& viewport)
{
    std::vector<TimeRange> ranges;
    const auto gather = [&](const auto& causes) {
        for (const auto& cause : causes) {
            if (affects(data, cause, track))
                ranges.push_back(cause.range);
        }
    };
    gather(gaps);
    gather(pauses);
    // Samples have no outline to draw.
    if (data.track(track).role == Role::Samples)
        std::ranges::copy(droppedIn(data, data.lanesOf(track).front(), viewport.range),
                          std::back_inserter(ranges));
    std::ranges::sort(ranges, {}, &TimeRange::begin);
    std::vector<Run> runs;
    for (const TimeRange range : ranges) {
        const Run run = viewport.runOf(range);
        if (!runs.empty() && run.left <= runs.back().right)
            runs.back().right = std::max(runs.back().right, run.right);
        else
            runs.push_back(run);
    }
    return runs;
}

} // namespace

std::string RowLayout::format(double value) const
{
    if (unit == Unit::Percent && value == std::round(value))
        return formatCount(std::llround(value)) + '%';
    return formatQuantity(value, unit) + (row.kind == RowKind::Rate && unit != Unit::Percent ? "/s" : "");
}

std::vector<RowLayout> layOut(const Snapshot& data, const Rows& rows, std::span<const TrackRow> visible,
                              const Viewport& viewport, double scale)
{
    std::vector<Gap> gaps;
    std::ranges::copy_if(data.catalog().gaps, std::back_inserter(gaps),
                         [&](const Gap& gap) { return viewport.range.overlaps(gap.range); });
    const std::vector<Pause> pauses = pausesIn(data, viewport.range);

    std::vector<RowLayout> layouts(visible.size());
    parallelFor(visible.size(), [&](std::size_t index, std::size_t) {
        RowLayout& layout = layouts[index];
        layout.row = visible[index];
        layout.section = rows.sections[layout.row.section];
        layout.alive = viewport.runOf(lifetimeOf(data, layout.section.id));
        if (layout.row.track)
            layout.lost = lostRuns(data, gaps, pauses, *layout.row.track, viewport);
        switch (layout.row.kind) {
        case RowKind::Spans:
            layOutEvents(layout, data, viewport, scale);
            if (const Track& track = data.track(*layout.row.track);
                !holdsCpuRuns(track) && basisOf(track.role) != Basis::Frequency)
                markOutliers(layout);
            break;
        case RowKind::Messages:
            layOutEvents(layout, data, viewport, scale);
            addCaptions(layout, data, viewport, scale);
            break;
        case RowKind::States: layOutStates(layout, data, viewport); break;
        case RowKind::Levels: layOutLevels(layout, data, viewport); break;
        case RowKind::Rate: layOutRate(layout, data, viewport); break;
        case RowKind::Samples:
        case RowKind::Lifetime:
        case RowKind::Blank: break;
        }
    });
    return layouts;
}

bool affects(const Snapshot& data, const Pause& pause, TrackId track)
{
    const Track& affected = data.track(track);
    if (affected.role == Role::Requests || affected.role == Role::RequestSteps)
        return pause.silences({ControlTarget::Node, data.name(affected.name)});
    return affected.source == Source::Probe &&
           pause.silences({affected.role == Role::Zones ? ControlTarget::Zone : ControlTarget::Everything});
}

bool affects(const Snapshot& data, const Gap& gap, TrackId track)
{
    const Track& affected = data.track(track);
    if (holdsCpuRuns(affected))
        return !gap.thread && feeds(gap.source, Basis::ThreadStates);
    if (basisOf(affected.role) == Basis::ThreadStates || !feeds(gap.source, basisOf(affected.role)))
        return false;
    if (gap.reason == GapReason::NotANumber && affected.role != Role::Plot)
        return false;
    if (!gap.thread)
        return true;
    return affected.thread ? affected.thread == gap.thread
                           : affected.process == data.thread(*gap.thread).process;
}

Picks findPicks(const Snapshot& data, const Selection& selection, std::span<const LaneId> lanes,
                TimeRange window, Nanos grain, std::stop_token stop)
{
    std::vector<TrackId> tracks;
    for (const Role role : SpanRoles)
        std::ranges::copy(selectedTracks(data, selection, role), std::back_inserter(tracks));
    std::ranges::sort(tracks);

    Picks picks;
    for (const LaneId lane : lanes)
        picks[lane];
    parallelFor(lanes.size(), [&](std::size_t index, std::size_t) {
        // Steps are picked with their request.
        const LaneId lane = requestLaneOf(data, lanes[index]).value_or(lanes[index]);
        if (std::ranges::binary_search(tracks, data.lane(lane).track))
            picks.at(lanes[index]) = selectedStretches(data, selection, lane, window, grain, stop);
    });
    return picks;
}

Picks findLate(const Snapshot& data, const Selection& selection, std::span<const LaneId> lanes,
               TimeRange window, Nanos grain, const std::stop_token& stop)
{
    std::map<NameId, Deadline> deadlines = data.info().deadlines;
    if (selection.zone && selection.deadline)
        deadlines[*selection.zone] = *selection.deadline;
    Picks late;
    for (const auto& [name, deadline] : deadlines) {
        const Selection named{.zone = name, .deadline = deadline, .timeliness = Timeliness::Late};
        for (const auto& [lane, stretches] : findPicks(data, named, lanes, window, grain, stop)) {
            if (!requestLaneOf(data, lane))
                std::ranges::copy(stretches, std::back_inserter(late[lane]));
        }
    }
    return late;
}

std::vector<LaneId> spanLanesOf(std::span<const TrackRow> rows)
{
    std::vector<LaneId> lanes;
    for (const TrackRow& row : rows) {
        if (row.kind == RowKind::Spans || row.kind == RowKind::Samples)
            lanes.push_back(*row.lane);
    }
    return lanes;
}

} // namespace dwell::timeline
