#include "app/gui/timeline/Scene.h"

#include "app/gui/timeline/RowPainter.h"
#include "core/model/Annotations.h"

namespace dwell::timeline {
namespace {

// A thread at the left edge stands for a process that has nothing else.
bool standsOut(const Section& section)
{
    return section.isHeading() && section.id.kind != SectionId::Thread;
}

void paintBackground(Surface& surface, const Scene& scene, const Axis& axis)
{
    const Theme& theme = surface.theme();
    const QRect& plot = scene.plot;
    const int hair = int(surface.look().scale);
    const QRect whole{QPoint{}, plot.bottomRight()};
    surface.setClip(whole);
    surface.fill({0, 0, whole.width(), plot.top()}, theme.panel.rgb());
    surface.fill({0, plot.top(), plot.left(), plot.height()}, theme.panel.rgb());
    surface.fill(plot, theme.background.rgb());
    surface.endLayer();

    surface.setClip({0, plot.top(), whole.width(), plot.height()});
    for (const Tick& tick : axis.ticks) {
        const int x = plot.left() + int(scene.viewport.xOf(tick.time));
        surface.fill({x, plot.top(), hair, plot.height()}, mix(theme.background, theme.grid, 0.55).rgb());
    }
    surface.endLayer();
    for (const RowLayout& layout : scene.rows) {
        const Section& section = layout.section;
        const int y = scene.yOf(layout.row.top);
        const std::vector<ThreadId>& selected = scene.selection.threads;
        if (standsOut(section)) {
            surface.fill({0, y, plot.left(), layout.row.height}, mix(theme.panel, theme.grid, 0.6).rgb());
            surface.fill({plot.left(), y, plot.width(), layout.row.height}, theme.panel.rgb());
        } else if (section.id.kind == SectionId::Thread &&
                   std::ranges::binary_search(selected, ThreadId(section.id.index))) {
            const int bar = surface.look().px(3);
            surface.fill({0, y, bar, layout.row.height}, theme.accent.rgb());
            surface.fill({bar, y, plot.left() - bar, layout.row.height},
                         mix(theme.panel, theme.accent, 0.2).rgb());
        }
    }
    surface.endLayer();
    for (const RowLayout& layout : scene.rows) {
        if (layout.row.bottom() == layout.section.bottom)
            surface.fill({0, scene.yOf(layout.row.bottom()) - hair, whole.width(), hair}, theme.grid.rgb());
    }
    surface.setClip(whole);
    surface.fill({0, plot.top() - hair, whole.width(), hair}, theme.grid.rgb());
    surface.fill({plot.left() - hair, 0, hair, whole.height()}, theme.grid.rgb());
    surface.endLayer();
}

Axis axisOf(const Scene& scene, const Look& look)
{
    return axisOf(scene.viewport, scene.data->range().begin, look.textHeight * 7);
}

QRect areaOf(const Flag& flag, Surface& surface, const Scene& scene)
{
    const Look& look = surface.look();
    const int width = surface.widthOf(flag.text, true) + look.px(10);
    const int left =
        std::max(std::min(flag.centre.x() - width / 2, scene.plot.right() + 1 - width), scene.plot.left());
    return {left, flag.centre.y() - look.line / 2, width, look.line};
}

void paintTicks(Surface& surface, const Scene& scene, const Axis& axis)
{
    const QRect& plot = scene.plot;
    surface.setClip({0, 0, plot.right() + 1, plot.top()});
    for (const Tick& tick : axis.ticks)
        surface.fill({plot.left() + int(scene.viewport.xOf(tick.time)), plot.top() / 2,
                      int(surface.look().scale), plot.top() - plot.top() / 2},
                     surface.theme().unknown.rgb());
}

// A veil over the rows, and a bar under the ruler.
void paintDropped(Surface& surface, const Scene& scene)
{
    const Look& look = surface.look();
    const QRect& plot = scene.plot;
    const std::vector<TimeRange>& dropped = scene.data->catalog().dropped;
    surface.setClip({plot.left(), 0, plot.width(), plot.bottom() + 1});
    int reached = -1;
    for (auto range = std::ranges::upper_bound(dropped, scene.viewport.range.begin, {}, &TimeRange::end);
         range != dropped.end() && range->begin < scene.viewport.range.end; ++range) {
        Run run = scene.viewport.runOf(*range);
        // The detail between two of them must stay visible, however brief it is.
        run.left = std::max(run.left, reached + int(look.scale));
        if (run.width() <= 0)
            continue;
        reached = run.right;
        const QRect rows{plot.left() + run.left, plot.top(), run.width(), plot.height()};
        surface.tint(rows, look.theme.panel, 0.45);
        surface.tint(rows, look.theme.unknown, 0.1);
        surface.fill({rows.left(), plot.top() - look.px(4), rows.width(), look.px(4)},
                     look.theme.mutedText.rgb());
    }
    surface.endLayer();
}

// Each has a line, and its text beside that for as far as the next.
void paintNotes(Surface& surface, const Scene& scene)
{
    const Look& look = surface.look();
    const QRect& plot = scene.plot;
    const std::map<Nanos, std::string> notes = notesOf(scene.data->info());
    const auto xOf = [&](auto note) {
        return note == notes.end() || note->first >= scene.viewport.range.end
                   ? plot.right() + 1
                   : plot.left() + int(scene.viewport.xOf(note->first));
    };
    surface.setClip(plot);
    for (auto note = notes.lower_bound(scene.viewport.range.begin); xOf(note) <= plot.right(); ++note) {
        const int margin = look.px(5);
        const int wanted = std::min(surface.widthOf(note->second), look.px(320)) + 2 * margin;
        const bool isLeftward = std::next(note) == notes.end() && xOf(note) + wanted > plot.right();
        const int width =
            isLeftward ? wanted : std::max(std::min(wanted, xOf(std::next(note)) - xOf(note) - 1), margin);
        const QRect flag{xOf(note) - (isLeftward ? width : 0), plot.top(), width, look.line};
        surface.fill({xOf(note), plot.top(), int(look.scale), plot.height()}, look.theme.mutedText.rgb());
        surface.fill(flag, look.theme.mutedText.rgb());
        surface.text(flag.adjusted(margin, 0, -margin, 0), note->second, {look.theme.background});
    }
    surface.endLayer();
}

// Returns the width that it took.
int paintScale(Surface& surface, const RowLayout& layout, const QRect& area)
{
    if (layout.steps.empty())
        return 0;
    const TextStyle style{surface.theme().mutedText, Qt::AlignRight};
    const int height = surface.look().textHeight;
    if (layout.floor == layout.ceiling || area.height() < 2 * height)
        return surface.text(area, layout.format(layout.ceiling), style);
    return std::max(
        surface.text({area.left(), area.top(), area.width(), height}, layout.format(layout.ceiling), style),
        surface.text({area.left(), area.bottom() - height, area.width(), height}, layout.format(layout.floor),
                     style));
}

void paintName(Surface& surface, const Scene& scene, const RowLayout& layout)
{
    const Look& look = surface.look();
    const Section& section = layout.section;
    const QRect fold = scene.foldRectOf(section, look);
    if (section.canFold) {
        QRect arrow{QPoint{},
                    section.isFolded ? QSize{look.px(5), look.px(8)} : QSize{look.px(8), look.px(5)}};
        arrow.moveCenter(fold.center());
        surface.triangle(arrow, section.isFolded ? Qt::RightArrow : Qt::DownArrow, look.theme.mutedText);
    }

    QRect room = scene.nameRectOf(section, look).adjusted(fold.right() + 1, 0, -look.px(6), 0);
    const std::string number = numberOf(*scene.data, section.id);
    const int taken = number.empty()
                          ? paintScale(surface, layout,
                                       {room.left(), scene.yOf(section.top), room.width(), layout.row.height})
                          : surface.text(room, number, {look.theme.mutedText, Qt::AlignRight});
    room.setRight(room.right() - taken - look.px(6));
    const QColor& color = section.id.kind == SectionId::Counters ? look.theme.mutedText : look.theme.text;
    surface.text(room, nameOf(*scene.data, section.id), {color, Qt::AlignLeft, standsOut(section)});
}

} // namespace

QRect Scene::nameRectOf(const Section& section, const Look& look) const
{
    const int whole = section.bottom - section.top;
    if (!section.canFold || section.isHeading() || whole < look.line * 3 / 2)
        return {0, yOf(section.top), plot.left(), whole};
    return {0, yOf(std::clamp(scroll, section.top, section.bottom - look.line)), plot.left(), look.line};
}

QRect Scene::foldRectOf(const Section& section, const Look& look) const
{
    const QRect name = nameRectOf(section, look);
    return {look.px(2 + 10 * section.indent), name.top(), look.px(16), name.height()};
}

QRect plotOf(QSize size, int namesWidth, const Look& look)
{
    const int left = std::min(look.px(namesWidth), size.width() / 2);
    const int top = look.line * 3 / 2;
    return {left, top, std::max(size.width() - left, 1), std::max(size.height() - top, 1)};
}

void paintScene(Surface& surface, const Scene& scene)
{
    const Axis axis = axisOf(scene, surface.look());
    paintBackground(surface, scene, axis);
    paintTicks(surface, scene, axis);

    surface.setClip({0, scene.plot.top(), scene.plot.left(), scene.plot.height()});
    for (const RowLayout& layout : scene.rows) {
        if (layout.row.top == layout.section.top || &layout == &scene.rows.front())
            paintName(surface, scene, layout);
    }
    surface.setClip(scene.plot);
    paintRows(surface, scene);
    paintDropped(surface, scene);
    paintNotes(surface, scene);
}

void paintRange(Surface& surface, const Scene& scene, TimeRange range, std::vector<Flag>& flags)
{
    const Run run = scene.viewport.runOf(range);
    if (run.width() == 0)
        return;
    const QColor& accent = surface.theme().accent;
    const int hair = int(surface.look().scale);
    const QRect area{scene.plot.left() + run.left, 0, run.width(), scene.plot.bottom() + 1};
    surface.setClip(area);
    surface.tint(area, accent, 0.12);
    if (range.begin >= scene.viewport.range.begin)
        surface.fill({area.left(), 0, hair, area.height()}, accent.rgb());
    if (range.end <= scene.viewport.range.end)
        surface.fill({area.right() + 1 - hair, 0, hair, area.height()}, accent.rgb());
    flags.push_back(
        {{area.center().x(), scene.plot.top() / 2}, formatDuration(double(range.length())), accent});
}

void paintLabels(Surface& surface, const Scene& scene, std::span<const Flag> flags)
{
    const Look& look = surface.look();
    const QRect& plot = scene.plot;
    const Axis axis = axisOf(scene, look);
    const int gap = look.px(4);
    surface.setClip({0, 0, plot.right() + 1, plot.top()});
    surface.text({gap, 0, plot.left() - 3 * gap, plot.top()}, axis.base,
                 {look.theme.text, Qt::AlignRight, true});
    for (const Tick& tick : axis.ticks) {
        const QRect label{plot.left() + int(scene.viewport.xOf(tick.time)) + gap, 0,
                          surface.widthOf(tick.label), plot.top()};
        // Half covered, "100 ms" would read as "0 ms".
        const auto covers = [&](const Flag& flag) { return areaOf(flag, surface, scene).intersects(label); };
        if (label.right() < plot.right() && std::ranges::none_of(flags, covers))
            surface.text(label, tick.label, {look.theme.text});
    }
    for (const Flag& flag : flags) {
        const QRect area = areaOf(flag, surface, scene);
        surface.setClip(area);
        surface.endLayer();
        surface.fill(area, flag.color.rgb());
        surface.text(area, flag.text, {look.theme.background, Qt::AlignHCenter, true});
    }
}

} // namespace dwell::timeline
