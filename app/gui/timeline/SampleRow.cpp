#include "app/gui/timeline/SampleRow.h"

#include "app/gui/base/FunctionColors.h"
#include "core/model/FunctionNames.h"
#include "core/operators/stacks/SampleRuns.h"

#include <ranges>

namespace dwell::timeline {
namespace {

// In narrower runs, the function that ran most would be a matter of chance.
constexpr Nanos ColumnsPerRun = 3;

std::span<const SampleRun> runsIn(const Scene& scene, const TrackRow& row, TimeRange range)
{
    if (!scene.samples || !scene.samples->lanes.contains(*row.lane))
        return {};
    const std::vector<SampleRun>& runs = scene.samples->lanes.at(*row.lane);
    const auto first =
        std::ranges::lower_bound(runs, range.begin, {}, [](const SampleRun& run) { return run.range.end; });
    return {first, std::ranges::lower_bound(first, runs.end(), range.end, {},
                                            [](const SampleRun& run) { return run.range.begin; })};
}

void paintFunction(Surface& surface, const StackTable& table, FunctionId function, const QRect& rect)
{
    const Look& look = surface.look();
    surface.fill(rect, functionColor(look.theme, table, function).rgb());
    const QRect room = rect.adjusted(look.px(3), 0, -look.px(3), 0);
    if (room.width() >= look.textHeight * 3)
        surface.text(room, shortNameOf(table[function].name), {look.theme.text});
}

std::optional<Event> waitAt(const Snapshot& data, ThreadId thread, Nanos time)
{
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role != Role::Waits)
            continue;
        const LaneId lane = data.lanesOf(track).front();
        if (const auto [first, last] = overlapping(data, lane, {time, time + 1}); first < last)
            return eventAt(data, lane, first);
        for (const Event& open : data.openSpansOf(lane)) {
            if (open.range().contains(time))
                return open;
        }
    }
    return std::nullopt;
}

} // namespace

std::shared_ptr<const SampleRuns> findSamples(const Snapshot& data, const Selection& selection,
                                              std::span<const LaneId> lanes, TimeRange window, Nanos grain,
                                              const std::stop_token& stop)
{
    std::vector<LaneId> sampled;
    std::ranges::copy_if(lanes, std::back_inserter(sampled), [&](LaneId lane) {
        return data.track(data.lane(lane).track).role == Role::Samples;
    });
    if (sampled.empty())
        return {};
    return std::make_shared<const SampleRuns>(
        findSampleRuns(data, selection.function, sampled, window, grain * ColumnsPerRun, stop));
}

void paintSamples(Surface& surface, const Scene& scene, const TrackRow& row)
{
    const Look& look = surface.look();
    const std::span<const SampleRun> runs = runsIn(scene, row, scene.viewport.range);
    const auto rectOf = [&](TimeRange range) {
        return scene.rectOf(row, scene.viewport.runOf(range)).adjusted(0, 0, 0, -int(look.scale));
    };
    const auto continues = [&](const SampleRun& run, const SampleRun& next) {
        // The sampling clock jitters, which is no pause.
        const Nanos slack = std::max(scene.viewport.grain(), next.range.length() / next.count / 8);
        return next.range.begin - run.range.end <= slack &&
               (scene.samples->marked || next.function == run.function);
    };
    for (std::size_t first = 0, last = 0; first < runs.size(); first = ++last) {
        while (last + 1 < runs.size() && continues(runs[last], runs[last + 1]))
            ++last;
        const QRect rect = rectOf({runs[first].range.begin, runs[last].range.end});
        if (scene.samples->marked)
            surface.fill(rect, look.theme.grid.rgb());
        else
            paintFunction(surface, *scene.samples->table, runs[first].function, rect);
    }
    surface.endLayer();
    for (const SampleRun& run : runs) {
        QRect rect = run.marked > 0 ? rectOf(run.range) : QRect{};
        if (rect.isEmpty())
            continue;
        const int height = std::max(int(rect.height() * run.marked / run.count), look.px(4));
        rect.setTop(rect.bottom() + 1 - height);
        rect.setWidth(std::max(rect.width(), look.px(2)));
        surface.fill(rect, look.theme.accent.rgb());
    }
}

std::optional<Hit> sampleAt(const Scene& scene, const TrackRow& row, int column, int reach)
{
    const Nanos time = scene.viewport.timeAt(column + 0.5);
    const std::span<const SampleRun> near =
        runsIn(scene, row, scene.viewport.timesOf({column - reach, column + reach + 1}));
    if (near.empty())
        return std::nullopt;
    const SampleRun& run = *std::ranges::min_element(near, {}, [&](const SampleRun& each) {
        return std::pair{each.marked == 0,
                         std::max({each.range.begin - time, time - each.range.end, Nanos{0}})};
    });
    Hit hit = hitOf(*scene.data, {*row.lane, run.example, eventAt(*scene.data, *row.lane, run.example)});
    hit.range = run.range;
    hit.among = run.count;
    return hit;
}

std::optional<SpanRef> findSampleOfFunction(const Snapshot& data, const Selection& selection,
                                            const std::stop_token& stop)
{
    std::vector<LaneId> lanes;
    for (const TrackId track : selectedTracks(data, selection, Role::Samples))
        lanes.push_back(data.lanesOf(track).front());
    std::optional<SpanRef> best;
    std::int64_t most = 0;
    const SampleRuns found =
        findSampleRuns(data, selection.function, lanes, selection.rangeOrAll(), Forever / 2, stop);
    for (const auto& [lane, runs] : found.lanes) {
        for (const SampleRun& run : runs) {
            if (run.marked > most)
                best = {lane, run.example, eventAt(data, lane, run.example)};
            most = std::max(most, run.marked);
        }
    }
    return best;
}

FunctionId functionOf(const Snapshot& data, const Event& sample)
{
    const auto table = data.stacks();
    return (*table)[(*table)[stackIn(*table, sample.value)].site].frames.front().function;
}

void describeStack(std::vector<Fact>& facts, const Snapshot& data, const Hit& hit)
{
    constexpr int MostFrames = 10;
    std::optional<Event> event;
    if (hit.kind == Hit::Sample)
        event = hit.span->event;
    else if (hit.kind == Hit::Sleeping || hit.kind == Hit::Mixed)
        event = waitAt(data, ThreadId(hit.section.index), hit.range.begin + hit.range.length() / 2);
    if (!event)
        return;
    const auto stacks = data.stacks();
    const StackTable& table = *stacks;
    int count = 0;
    for (StackId stack = stackIn(table, event->value); stack != StackId::Empty; stack = table[stack].caller) {
        for (const Frame& frame : table[table[stack].site].frames | std::views::reverse) {
            if (count == MostFrames)
                return facts.push_back({"", "…"});
            const std::string place =
                frame.line > 0 ? "  " + baseNameOf(table[frame.file]) + ":" + std::to_string(frame.line) : "";
            facts.push_back({count++ > 0               ? ""
                             : hit.kind == Hit::Sample ? "Stack"
                                                       : "Waiting in",
                             shortNameOf(table[frame.function].name) + place});
        }
    }
}

} // namespace dwell::timeline
