#include "app/gui/timeline/TimelineChart.h"

#include "app/gui/base/Strings.h"
#include "app/gui/timeline/RowPainter.h"
#include "app/gui/timeline/SampleRow.h"
#include "core/analyses/Scope.h"

#include <QPainter>

namespace dwell::timeline {
namespace {

constexpr int DefaultWidth = 1400;
constexpr int TallestChart = 2000;

int legendHeight(const Look& look)
{
    return look.line * 3 / 2;
}

std::string unitName(const RowLayout& layout)
{
    if (layout.unit == Unit::Percent)
        return "percent";
    if (layout.row.kind == RowKind::Rate)
        return layout.unit == Unit::Bytes ? "bytes per second" : "per second";
    return layout.unit == Unit::Bytes ? "bytes" : "";
}

void addRows(Table& table, const Scene& scene, const RowLayout& layout)
{
    const Snapshot& data = *scene.data;
    const std::string track = fullNameOf(data, layout.section.id);
    const auto add = [&](const std::string& kind, TimeRange range,
                         const std::vector<std::pair<std::string_view, Cell>>& more) {
        std::vector<Cell> cells{track, kind, range.begin - data.range().begin,
                                range.end - data.range().begin};
        cells.resize(table.columns.size());
        for (const auto& [key, cell] : more)
            cells[table.columnOf(key)] = cell;
        table.rows.push_back({std::move(cells)});
    };

    for (const Box& box : layout.boxes) {
        const LaneId lane = *layout.row.lane;
        if (layout.row.kind == RowKind::Messages) {
            add("messages", box.range,
                {{"name", textAt(data, lane, firstStartingFrom(data, lane, box.range.begin))},
                 {"count", box.count}});
            continue;
        }
        add(box.kind == Box::Unfinished ? "unfinished" : "spans", box.range,
            {{"depth", std::int64_t{data.lane(lane).depth}},
             {"name", data.name(box.name)},
             {"count", box.count},
             {"busy_ns", box.busy},
             {"longest_ns", box.longest}});
    }
    for (const Step& step : layout.steps)
        add("value", scene.viewport.timesOf(step.run),
            {{"min", step.low}, {"max", step.high}, {"unit", unitName(layout)}});
    for (const StateStep& step : layout.states) {
        const auto percent = [](float share) { return std::round(double(share) * 1e4) / 100; };
        add(layout.isEstimate ? "polled states" : "states", scene.viewport.timesOf(step.run),
            {{"running_percent", percent(step.running)},
             {"runnable_percent", percent(step.runnable)},
             {"unknown_percent", percent(step.unknown)}});
    }
    for (const Run& run : layout.lost)
        add("lost", scene.viewport.timesOf(run), {});
}

} // namespace

TimelineChart::TimelineChart(SnapshotPtr data, const Selection& selection)
    : m_data{std::move(data)}, m_selection{selection}, m_shown{selection}, m_size{DefaultWidth, 0}
{
    m_view = selection.rangeOrAll().clippedTo(m_data->range());
    m_view.end = std::max(m_view.end, m_view.begin + 1);
    for (const ThreadId thread : selection.threads) {
        if (indexOf(thread) < m_data->catalog().threads.size())
            m_folds.unfoldAround(*m_data, {SectionId::Thread, indexOf(thread)});
    }
    fitHeight(TallestChart);
    const Look look = paperLook(1);
    const int shown = plotOf(m_size, m_namesWidth, look).height() - legendHeight(look);
    m_sectionsLeftOut = std::size_t(std::ranges::count_if(
        rowsFor(look).sections, [&](const Section& each) { return each.bottom > shown; }));
}

TimelineChart::TimelineChart(Canvas& canvas)
    : m_folds{canvas.folds()}, m_namesWidth{canvas.namesWidth()}, m_size{canvas.viewport()->size()}
{
    const Scene& scene = canvas.scene();
    m_data = scene.data;
    m_selection = scene.selection;
    m_view = scene.viewport.range;
    m_firstRow = canvas.rows().between(0, scene.scroll + 1).size();
    m_firstRow -= std::min<std::size_t>(m_firstRow, 1);
    fitHeight(m_size.height() + canvas.look().line);
}

void TimelineChart::fitHeight(int tallest)
{
    const Look look = paperLook(1);
    // Rows are fractions of a line, which a sharper image rounds less.
    constexpr int Finer = 8;
    const Rows rows = rowsOf(*m_data, m_folds, look.line * Finer, m_shown);
    const int axis = plotOf(m_size, m_namesWidth, look).top();
    int height = look.line;
    for (std::size_t index = m_firstRow; index < rows.rows.size(); ++index) {
        const int needed = (rows.rows[index].bottom() - rows.rows[m_firstRow].top + Finer - 1) / Finer;
        if (axis + needed > tallest)
            break;
        height = needed;
    }
    m_size.setHeight(axis + height + legendHeight(look));
}

QString TimelineChart::chartScope() const
{
    Selection scope = m_selection;
    scope.range = m_view.contains(m_data->range()) ? std::nullopt : std::optional{m_view};
    scope.threads = m_shown.threads;
    std::string text = describeScope(*m_data, scope);
    if (m_sectionsLeftOut > 0)
        text += "; no room for " + countOf(std::int64_t(m_sectionsLeftOut), "more track") +
                ": choose threads to see them";
    return toLine(text);
}

Rows TimelineChart::rowsFor(const Look& look) const
{
    return rowsOf(*m_data, m_folds, look.line, m_shown);
}

Scene TimelineChart::sceneOf(const Look& look, QSize size) const
{
    const Rows rows = rowsFor(look);
    Scene scene{.data = m_data, .selection = m_selection};
    scene.plot = plotOf(size - QSize{0, legendHeight(look)}, m_namesWidth, look);
    scene.scroll = m_firstRow < rows.rows.size() ? rows.rows[m_firstRow].top : 0;
    scene.viewport = {m_view, scene.plot.width()};
    scene.rows = layOut(*m_data, rows, rows.between(scene.scroll, scene.scroll + scene.plot.height()),
                        scene.viewport, look.scale);
    if (!m_shown.threads.empty())
        scene.selection.threads.clear(); // all that show are selected
    return scene;
}

void TimelineChart::paintChart(QPainter& painter, const QRect& area) const
{
    const int scale = paperScaleOf(painter);
    const Look look = paperLook(scale);

    Scene scene = sceneOf(look, area.size() * scale);
    std::vector<TrackRow> rows;
    std::ranges::transform(scene.rows, std::back_inserter(rows), &RowLayout::row);
    const std::vector<LaneId> lanes = spanLanesOf(rows);
    if (m_selection.picksSpans())
        scene.picks = std::make_shared<const Picks>(
            findPicks(*m_data, m_selection, lanes, m_view, scene.viewport.grain(), {}));
    scene.samples = findSamples(*m_data, m_selection, lanes, m_view, scene.viewport.grain(), {});

    painter.save();
    painter.translate(area.topLeft());
    painter.scale(1.0 / scale, 1.0 / scale);
    TextCache texts;
    Surface surface{painter, look, texts};
    paintScene(surface, scene);
    std::vector<Flag> flags;
    if (m_selection.range && !m_shown.range)
        paintRange(surface, scene, *m_selection.range, flags);
    paintLabels(surface, scene, flags);
    paintLegend(surface, {0, scene.plot.bottom() + 1, area.width() * scale, legendHeight(look)}, *m_data,
                m_selection);
    surface.endLayer();
    painter.restore();
}

Table TimelineChart::chartTable() const
{
    Table table{{{"track", "Track"},
                 {"kind", "Kind"},
                 {"start_ns", "Start", Unit::Nanoseconds},
                 {"end_ns", "End", Unit::Nanoseconds},
                 {"depth", "Depth"},
                 {"name", "Name"},
                 {"count", "Count", Unit::Count},
                 {"busy_ns", "Busy", Unit::Nanoseconds},
                 {"longest_ns", "Longest", Unit::Nanoseconds},
                 {"min", "Minimum"},
                 {"max", "Maximum"},
                 {"unit", "Unit"},
                 {"running_percent", "Running", Unit::Percent},
                 {"runnable_percent", "Runnable", Unit::Percent},
                 {"unknown_percent", "Unknown", Unit::Percent}}};
    const Scene scene = sceneOf(paperLook(1), m_size);
    for (const RowLayout& layout : scene.rows)
        addRows(table, scene, layout);
    table.notes.emplace_back(
        "Events too close together to draw apart share a row, which is named after the longest.");
    return table;
}

} // namespace dwell::timeline
