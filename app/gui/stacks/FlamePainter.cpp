#include "app/gui/stacks/FlamePainter.h"

#include "app/gui/base/FunctionColors.h"
#include "app/gui/base/Strings.h"

namespace dwell {
namespace {

using timeline::Surface;

struct BoxStyle {
    QColor fill;
    QColor text;
    bool isHatched = false;
};

QColor inlinedColor(const Theme& theme, const QColor& color)
{
    return mix(color, theme.background, 0.55);
}

QColor truncatedColor(const Theme& theme)
{
    return mix(theme.background, theme.runnable, 0.3);
}

QColor narrowColor(const Theme& theme)
{
    return mix(theme.background, theme.text, 0.08);
}

QColor matchColor(const Theme& theme)
{
    return mix(theme.background, QColor{0xb455d0}, 0.6);
}

BoxStyle styleOf(const Theme& theme, const Flame& flame, const Branch& branch)
{
    const Profile& profile = *flame.tree->profile;
    const std::optional<FunctionId> function = branch.label.function();
    if (function && function == flame.selected)
        return {theme.accent, theme.background};

    BoxStyle style{theme.grid, theme.text};
    if (branch.label.kind == Label::Unsampled || function == FunctionId::Truncated)
        style = {function ? truncatedColor(theme) : theme.background, theme.text, true};
    else if (const std::optional<QColor> own = flame.tree->fillOf(theme, branch))
        return {*own, theme.text};
    else if (function)
        style.fill = functionColor(theme, profile.table(), *function);
    else if (branch.label.kind == Label::Zone)
        style.fill = theme.spanColor(profile.nameOf(branch.label));

    if (flame.matches && flame.matches->labels.contains(branch.label))
        return {matchColor(theme), theme.text};
    if (branch.isInlined)
        style.fill = inlinedColor(theme, style.fill);
    if (flame.matches || branch.depth < flame.tree->branches[flame.zoom].depth)
        style = {mix(style.fill, theme.panel, 0.65), theme.mutedText, style.isHatched};
    return style;
}

// Where there is little room, what says least goes first: outer scopes, the mark of a template, underscores.
std::string fittedName(Surface& surface, const Flame& flame, Label label, int room)
{
    std::string name = shownNameOf(*flame.tree->profile, label, flame.tree->isInFull);
    if (label.kind != Label::Code || flame.tree->isInFull)
        return name;
    while (name.find("::") != std::string::npos && surface.widthOf(name) > room)
        name.erase(0, name.find("::") + 2);
    if (surface.widthOf(name) > room)
        name.resize(std::min(name.find("<…>"), name.size()));
    if (const std::size_t first = name.find_first_not_of('_');
        first < name.size() && surface.widthOf(name) > room)
        name.erase(0, first);
    return name;
}

void paintLabel(Surface& surface, const Flame& flame, const Branch& branch, const QRect& rect,
                const BoxStyle& style)
{
    const timeline::Look& look = surface.look();
    QRect room = rect.adjusted(look.px(3), 0, -look.px(3), 0);
    if (room.width() < look.textHeight * 2)
        return;
    const std::string name = fittedName(surface, flame, branch.label, room.width());
    // Two letters around an ellipsis tell nothing.
    if ((room.width() < look.textHeight * 3 || style.isHatched) && surface.widthOf(name) > room.width())
        return;
    if (style.isHatched)
        surface.fill({rect.left(), rect.top(),
                      std::min(surface.widthOf(name) + look.px(6), rect.width() - look.px(8)), rect.height()},
                     style.fill.rgb());
    room.setLeft(room.left() + surface.text(room, name, {style.text}) + look.px(8));
    if (room.width() < look.textHeight * 3 || style.isHatched)
        return;
    const std::string figure = flame.tree->figureOf(branch);
    if (surface.widthOf(figure) <= room.width())
        surface.text(room, figure, {mix(style.text, style.fill, 0.12)});
}

} // namespace

void paintFlame(Surface& surface, const Flame& flame, const FlameRows& rows, const QRect& area, int scroll)
{
    const int line = surface.look().line;
    const int hair = int(surface.look().scale);
    surface.setClip(area);
    for (int depth = scroll / line; depth < std::ssize(rows) && depth * line - scroll < area.height();
         ++depth) {
        for (const FlameBox& box : rows[std::size_t(depth)]) {
            const int width = box.run.width() - (box.run.width() > 2 * hair ? hair : 0);
            const QRect rect{area.left() + box.run.left, area.top() + depth * line - scroll, width,
                             line - hair};
            if (box.narrowCount > 0) {
                surface.fill(rect, narrowColor(surface.theme()).rgb());
                const std::string text = formatCount(box.narrowCount) + " more";
                if (const int gap = surface.look().px(3);
                    width > line * 2 && surface.widthOf(text) <= width - 2 * gap)
                    surface.text(rect.adjusted(gap, 0, -gap, 0), text, {surface.theme().mutedText});
                continue;
            }
            const Branch branch = flame.tree->branches[box.id];
            const BoxStyle style = styleOf(surface.theme(), flame, branch);
            surface.fill(rect, style.fill.rgb());
            if (style.isHatched)
                surface.hatch(rect);
            paintLabel(surface, flame, branch, rect, style);
        }
    }
    surface.endLayer();
}

void paintFlameLegend(Surface& surface, const Flame& flame, const QRect& area)
{
    const Theme& theme = surface.theme();
    const Profile& profile = *flame.tree->profile;
    timeline::LegendWriter legend{surface, area};
    const auto add = [&](std::string_view label, const QColor& color, bool isHatched = false) {
        legend.add(label, [&](const QRect& rect) {
            surface.fill(rect, color.rgb());
            if (isHatched)
                surface.hatch(rect);
        });
    };
    if (const auto own = flame.tree->legendOf(theme); !own.empty()) {
        for (const auto& [label, color] : own)
            add(label, color);
    } else if (profile.kind == CostKind::Zones) {
        add("Zone, coloured by its name", theme.spanColor("zone"));
    } else {
        const QColor named = codeColor(theme, CodeKind::Named, "main");
        if (flame.selected)
            add("Selected", theme.accent);
        add("Function", named);
        add("Inlined: paler", inlinedColor(theme, named));
        add("Kernel", codeColor(theme, CodeKind::Kernel, "main"));
        add("No name", codeColor(theme, CodeKind::Unnamed, "main"));
        if (!profile.functions[indexOf(FunctionId::Truncated)].total.isZero())
            add("Truncated", truncatedColor(theme), true);
        if (profile.unsampled() > 0)
            add("Not sampled", theme.background, true);
    }
    add("Too narrow to draw", narrowColor(theme));
    if (flame.matches)
        add("Match", matchColor(theme));
    surface.endLayer();
}

} // namespace dwell
