#include "app/gui/timeline/RowPainter.h"

#include "app/gui/base/FunctionColors.h"
#include "app/gui/timeline/SampleRow.h"

#include <array>
#include <functional>
#include <unordered_map>

namespace dwell::timeline {
namespace {

// The colours of the spans with one name.
struct Inks {
    QRgb body;
    QRgb pale; // behind small spans
    QRgb deep; // as high as small spans are busy

    Inks(const Theme& theme, const QColor& color, bool isDimmed)
    {
        const auto shade = [&](const QColor& full) {
            return (isDimmed ? mix(mix(full, theme.unknown, 0.5), theme.background, 0.66) : full).rgb();
        };
        body = shade(color);
        pale = shade(mix(theme.background, color, 0.55));
        deep = shade(mix(color, theme.text, 0.1));
    }
};

// Whatever is there at all gets a pixel.
int heightOf(double share, int full)
{
    return share <= 1e-6 ? 0 : std::clamp(qRound(share * full), 1, full);
}

QRect lowerPart(const QRect& rect, int height)
{
    return {rect.left(), rect.bottom() + 1 - height, rect.width(), height};
}

QRect widened(const QRect& rect, int least)
{
    return rect.width() >= least
               ? rect
               : QRect{rect.left() - (least - rect.width()) / 2, rect.top(), least, rect.height()};
}

void paintSmallSpans(Surface& surface, const QRect& rect, double share, const Inks& inks)
{
    const int height = heightOf(share, rect.height());
    surface.fill(rect.adjusted(0, 0, 0, -height), inks.pale);
    surface.fill(lowerPart(rect, height), inks.deep);
}

// A frame, or a solid bar where there is no room for one.
void paintLate(Surface& surface, const QRect& rect)
{
    const int thickness = surface.look().px(2);
    if (rect.width() < 4 * thickness)
        surface.fill(widened(rect, thickness), surface.theme().late.rgb());
    else
        surface.outline(rect, surface.theme().late, thickness);
}

void paintOutlier(Surface& surface, const QRect& rect)
{
    const Look& look = surface.look();
    surface.triangle({rect.center().x() - look.px(3), rect.top(), look.px(3) * 2 + 1, look.px(6)},
                     Qt::DownArrow, look.theme.text);
}

// Exact states fill the strip. Polled ones are pale bars under a line, like the graph that they are.
void paintState(Surface& surface, const QRect& rect, const StateStep& step, bool isEstimate)
{
    const Theme& theme = surface.theme();
    const int full = rect.height();
    // A brief state must not vanish, but a sliver of a whole poll is not worth a line.
    const auto heightFor = [&](float share) {
        return rect.width() > 4 * surface.look().scale && share < 0.02 ? 0 : heightOf(share, full);
    };
    const int wanted = heightFor(step.runnable);
    const int running = std::min(heightFor(step.running), full - int(step.runnable > 0.02));
    QRect rest = rect;
    const auto stack = [&](int height, const QColor& color) {
        height = std::min(height, rest.height());
        const int edge = isEstimate ? std::min(height, int(surface.look().scale)) : height;
        const QRect part = lowerPart(rest, height);
        surface.fill({part.left(), part.top(), part.width(), edge}, color.rgb());
        if (height > edge)
            surface.fill(lowerPart(part, height - edge), mix(theme.background, color, 0.45).rgb());
        rest.setHeight(rest.height() - height);
    };
    stack(running, theme.running);
    stack(wanted, theme.runnable);
    if (step.unknown < 0.5)
        surface.fill(rest, theme.sleeping.rgb());
}

// A hatch needs some width to be seen as one.
void paintUnknown(Surface& surface, const QRect& rect)
{
    surface.hatch(widened(rect, surface.look().px(4)));
}

class RowPainter {
public:
    RowPainter(Surface& surface, const Scene& scene)
        : m_surface{surface},
          m_look{surface.look()},
          m_theme{surface.theme()},
          m_scene{scene},
          m_data{*scene.data},
          m_hair{int(m_look.scale)},
          m_inksByName(m_data.catalog().names.size() * 2)
    {
    }

    void paint(const RowLayout& layout)
    {
        m_layout = &layout;
        const TrackRow& row = layout.row;
        const int edge = row.kind == RowKind::Spans && row.height == m_look.line ? 0 : m_look.px(2);
        m_top = m_scene.yOf(row.top) +
                (row.kind == RowKind::States && row.top > layout.section.top ? m_hair : edge);
        m_height = m_scene.yOf(row.bottom()) - m_hair - edge - m_top;

        switch (row.kind) {
        case RowKind::Lifetime: paintLifetime(); break;
        case RowKind::Spans: paintSpans(); break;
        case RowKind::Messages: paintMessages(); break;
        case RowKind::Samples: paintSamples(m_surface, m_scene, row); break;
        case RowKind::States: paintStates(); break;
        case RowKind::Levels:
        case RowKind::Rate: paintGraph(); break;
        case RowKind::Blank: break;
        }
        m_surface.endLayer();
        for (const Run& run : layout.lost)
            paintUnknown(m_surface, m_scene.rectOf(row, run));
    }

private:
    QRect rectOf(Run run) const { return {m_scene.plot.left() + run.left, m_top, run.width(), m_height}; }

    const Inks& inksOf(NameId name, bool isDimmed)
    {
        const Inks*& inks = m_inksByName[indexOf(name) * 2 + std::size_t(isDimmed)];
        if (!inks) {
            const QColor color = m_theme.spanColor(m_data.name(name));
            inks = &m_inksByColor[isDimmed ? 1 : 0]
                        .try_emplace(color.rgb(), m_theme, color, isDimmed)
                        .first->second;
        }
        return *inks;
    }

    void paintLifetime()
    {
        const QRect rect = rectOf(m_layout->alive);
        m_surface.fill(rect, m_theme.grid.rgb());
        if (rect.width() > m_look.px(60))
            m_surface.text(rect.adjusted(m_look.px(4), 0, -m_look.px(4), 0),
                           m_data.process(ProcessId(m_layout->section.id.index)).command,
                           {m_theme.mutedText});
    }

    std::span<const TimeRange> pickedStretches() const
    {
        if (!m_scene.picks)
            return {};
        const auto found = m_scene.picks->find(*m_layout->row.lane);
        return found == m_scene.picks->end() ? std::span<const TimeRange>{} : found->second;
    }

    bool isDimmed(const Box& box, std::span<const TimeRange> picked) const
    {
        if (!m_scene.picks || box.kind == Box::Narrow)
            return m_scene.picks != nullptr;
        const TimeRange shown = box.range.clippedTo(m_scene.viewport.range);
        const Nanos middle = shown.begin + shown.length() / 2;
        const auto found = std::ranges::upper_bound(picked, middle, {}, &TimeRange::end);
        return found == picked.end() || !found->contains(middle);
    }

    void paintSpans()
    {
        const std::span<const TimeRange> picked = pickedStretches();
        // Frames follow each other without a pause, so how long they take says more than how busy they are.
        const bool isFrames = m_data.track(*m_layout->row.track).role == Role::Frames;
        const Nanos grain = m_scene.viewport.grain();
        for (const Box& box : m_layout->boxes) {
            const Inks& inks = inksOf(box.name, isDimmed(box, picked));
            const QRect rect = rectOf(box.run);
            if (box.kind != Box::Narrow)
                m_surface.fill(rect.adjusted(0, 0, rect.width() > 2 ? -1 : 0, 0), inks.body);
            else if (isFrames)
                paintSmallSpans(m_surface, rect,
                                double(box.longest) / double(std::max<Nanos>(m_layout->longestNarrow, 1)),
                                inks);
            else
                paintSmallSpans(m_surface, rect,
                                double(box.busy) / double(std::max(box.range.length(), grain)), inks);
        }
        m_surface.endLayer();
        paintPicks(picked);
        for (const Box& box : m_layout->boxes) {
            if (box.kind != Box::Narrow)
                paintLabel(box, isDimmed(box, picked));
            else if (box.isOutlier && !m_scene.picks)
                paintOutlier(m_surface, rectOf(box.run));
        }
        if (!m_scene.late || !m_scene.late->contains(*m_layout->row.lane))
            return;
        m_surface.endLayer();
        for (const TimeRange stretch : m_scene.late->at(*m_layout->row.lane)) {
            if (const Run run = m_scene.viewport.runOf(stretch); run.width() > 0)
                paintLate(m_surface, rectOf(run));
        }
    }

    // Picked spans with room for it keep their colour and are underlined. Smaller ones become solid bars.
    void paintPicks(std::span<const TimeRange> picked)
    {
        const std::vector<Box>& boxes = m_layout->boxes;
        const QRgb accent = m_theme.accent.rgb();
        for (const TimeRange& stretch : picked) {
            const Run run = m_scene.viewport.runOf(stretch);
            if (run.width() == 0)
                continue;
            if (run.width() < m_look.px(8)) {
                m_surface.fill(widened(rectOf(run), m_look.px(2)), accent);
                continue;
            }
            auto box =
                std::ranges::upper_bound(boxes, run.left, {}, [](const Box& each) { return each.run.right; });
            for (; box != boxes.end() && box->run.left < run.right; ++box) {
                const QRect rect =
                    rectOf({std::max(box->run.left, run.left), std::min(box->run.right, run.right)});
                m_surface.fill(box->kind == Box::Narrow ? rect
                                                        : lowerPart(rect.adjusted(0, 0, -1, 0), m_look.px(2)),
                               accent);
            }
        }
    }

    void paintLabel(const Box& box, bool isDimmed)
    {
        QRect room = rectOf(box.run);
        if (box.kind == Box::Unfinished) {
            const int tail = std::min(m_look.px(24), room.width());
            paintUnknown(m_surface, {room.right() + 1 - tail, room.top(), tail, room.height()});
            room.setWidth(room.width() - tail);
        }
        room.adjust(m_look.px(3), 0, -m_look.px(3), 0);
        if (room.width() < m_look.textHeight * 2)
            return;
        const QColor& color = isDimmed ? m_theme.mutedText : m_theme.text;
        const std::string& name = m_data.name(box.name);
        if (!m_surface.canLabelNow(name, room.width()))
            return;
        // Two letters around an ellipsis tell nothing.
        if (room.width() < m_look.textHeight * 3 && m_surface.widthOf(name) > room.width())
            return;
        room.setLeft(room.left() + m_surface.text(room, name, {color}) + m_look.px(8));
        if (room.width() < m_look.textHeight * 4)
            return;
        const std::string note =
            box.kind == Box::Unfinished ? "unfinished" : formatDuration(double(box.longest));
        if (m_surface.canLabelNow(note, room.width()) && m_surface.widthOf(note) <= room.width())
            m_surface.text(room, note, {color});
    }

    void paintMessages()
    {
        const int size = m_look.px(7);
        int free = -size;
        for (const Box& box : m_layout->boxes)
            m_surface.fill(lowerPart(rectOf(box.run), m_height - size / 2), m_theme.series.rgb());
        for (const Box& box : m_layout->boxes) {
            if (box.run.left < free)
                continue;
            m_surface.triangle({rectOf(box.run).left(), m_top, size, size}, Qt::RightArrow, m_theme.series);
            free = box.run.left + size;
        }
        for (const Caption& caption : m_layout->captions)
            m_surface.text(rectOf(caption.run).adjusted(size + m_look.px(2), 0, -m_look.px(4), 0),
                           caption.text, {m_theme.mutedText});
    }

    void paintStates()
    {
        std::vector<Run> unknown;
        for (const StateStep& step : m_layout->states) {
            // Exact states fill a column or change from one to the next, so a steady share came from polling.
            const float awake = step.running + step.runnable;
            const bool isShare = step.run.width() > m_look.px(8) && awake > 0.1 && awake < 0.9;
            paintState(m_surface, rectOf(step.run), step, m_layout->isEstimate || isShare);
            if (step.unknown <= 1e-6)
                continue;
            if (unknown.empty() || unknown.back().right < step.run.left)
                unknown.push_back(step.run);
            unknown.back().right = step.run.right;
        }
        for (const Run& run : unknown)
            paintUnknown(m_surface, rectOf(run));
    }

    void paintGraph()
    {
        const RowLayout& layout = *m_layout;
        const bool isNamed = layout.row.track && m_data.track(*layout.row.track).role == Role::Plot;
        const QColor line = layout.unit == Unit::Percent ? m_theme.running
                            : isNamed ? m_theme.lineColor(nameOf(m_data, layout.section.id))
                                      : m_theme.series;
        const QRgb area = mix(m_theme.background, line, 0.28).rgb();
        const auto yOf = [&](double value) {
            // Halves, because the difference of two finite levels need not be finite.
            const double extent = layout.ceiling / 2 - layout.floor / 2;
            const double share = extent > 0 ? (value / 2 - layout.floor / 2) / extent : value == 0 ? 0 : 0.5;
            return m_top + qRound((1 - std::clamp(share, 0.0, 1.0)) * (m_height - m_hair));
        };
        const Step* previous = nullptr;
        for (const Step& step : layout.steps) {
            const auto paintPart = [&](Run run, double low, double high) {
                const QRect rect = rectOf(run);
                const int below = yOf(low) + m_hair;
                m_surface.fill({rect.left(), yOf(high), rect.width(), below - yOf(high)}, line.rgb());
                m_surface.fill(lowerPart(rect, m_top + m_height - below), area);
            };
            // The first column joins the line to the step before.
            const Step& before = previous ? *previous : step;
            paintPart({step.run.left, step.run.left + 1}, std::min(step.low, before.high),
                      std::max(step.high, before.low));
            paintPart({step.run.left + 1, step.run.right}, step.low, step.high);
            previous = &step;
        }
    }

    Surface& m_surface;
    const Look& m_look;
    const Theme& m_theme;
    const Scene& m_scene;
    const Snapshot& m_data;
    int m_hair;
    std::vector<const Inks*> m_inksByName;
    std::array<std::unordered_map<QRgb, Inks>, 2> m_inksByColor;

    const RowLayout* m_layout = nullptr;
    int m_top = 0; // of the row without its margins
    int m_height = 0;
};

} // namespace

void paintRows(Surface& surface, const Scene& scene)
{
    RowPainter painter{surface, scene};
    for (const RowLayout& layout : scene.rows)
        painter.paint(layout);
}

void paintLegend(Surface& surface, const QRect& area, const Snapshot& data, const Selection& selection)
{
    const bool hasPicks = selection.picksSpans();
    const Look& look = surface.look();
    const Theme& theme = look.theme;
    const auto hasTrack = [&](Role role, Shape shape) {
        return std::ranges::any_of(data.catalog().tracks, [&](const Track& track) {
            return track.role == role && track.shape == shape;
        });
    };
    const bool isEstimate = hasTrack(Role::Running, Shape::Amounts) && !hasTrack(Role::Running, Shape::Spans);

    LegendWriter legend{surface, area};
    const auto addState = [&](std::string_view label, StateStep step, bool isPolled) {
        legend.add(label, [&](const QRect& rect) { paintState(surface, rect, step, isPolled); });
    };

    if (hasPicks)
        legend.add("Selected", [&](const QRect& rect) { surface.fill(rect, theme.accent.rgb()); });
    if (!data.info().deadlines.empty())
        legend.add("Late", [&](const QRect& rect) { paintLate(surface, rect); });
    addState("Running", {.running = 1}, isEstimate);
    addState("Runnable", {.runnable = 1}, isEstimate);
    addState("Sleeping", {}, isEstimate);
    if (isEstimate)
        addState("Estimate: share of each poll", {.running = 0.6F}, true);
    legend.add("Unknown or lost", [&](const QRect& rect) { surface.hatch(rect); });
    if (!data.catalog().dropped.empty())
        legend.add("Detail dropped", [&](const QRect& rect) {
            surface.tint(rect, theme.unknown, 0.3);
            surface.fill({rect.left(), rect.top(), rect.width(), look.px(4)}, theme.mutedText.rgb());
        });
    if (hasTrack(Role::Samples, Shape::Marks)) {
        const QColor color = selection.function ? theme.accent : codeColor(theme, CodeKind::Named, "main");
        legend.add(selection.function ? "Samples in the selected function" : "Function most sampled",
                   [&](const QRect& rect) { surface.fill(rect, color.rgb()); });
    }
    if (!hasTrack(Role::Zones, Shape::Spans))
        return;
    const Inks inks{theme, theme.spanColor("zone"), false};
    legend.add("Small zones: height is busy time",
               [&](const QRect& rect) { paintSmallSpans(surface, rect, 0.5, inks); });
    if (!hasPicks)
        legend.add("Unusually long", [&](const QRect& rect) {
            paintOutlier(surface, rect.translated(look.px(3), look.px(2)));
        });
}

} // namespace dwell::timeline
