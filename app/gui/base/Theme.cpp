#include "app/gui/base/Theme.h"

#include <QPalette>

#include <array>

namespace dwell {
namespace {

Theme themeOn(const QColor& background, const QColor& text)
{
    Theme theme;
    theme.isDark = background.lightness() < text.lightness();
    const auto pick = [&](QRgb light, QRgb dark) { return QColor{theme.isDark ? dark : light}; };
    theme.background = background;
    theme.panel = mix(background, text, 0.05);
    theme.grid = mix(background, text, 0.12);
    theme.text = text;
    theme.mutedText = mix(background, text, 0.66);
    theme.accent = pick(0x1f6fd6, 0x6cb0ff);
    theme.series = pick(0x4c7fb8, 0x6f9fd2);
    theme.late = pick(0xd1242f, 0xff6152);
    theme.blocked = pick(0x8a63c9, 0xa688de);
    theme.running = pick(0x2f9e63, 0x46c092);
    theme.spinning = pick(0x9bdc8c, 0x2f7a3c);
    theme.runnable = pick(0xeba421, 0xf0b429);
    theme.sleeping = mix(background, text, theme.isDark ? 0.22 : 0.15);
    theme.unknown = mix(background, text, 0.5);
    return theme;
}

constexpr int Shades = 3;

// Every hue but red.
std::vector<QRgb> spanPalette(bool isDark)
{
    std::vector<QRgb> colors;
    for (int hue = 24; hue < 320; ++hue) {
        // Yellow and green are brighter than other hues, and light text must stay readable on them.
        const int darkest = !isDark ? 174 : hue < 210 ? 63 : 80;
        for (int shade = 0; shade < Shades; ++shade)
            colors.push_back(
                QColor::fromHsl(hue, isDark ? 84 : 112, darkest + shade * (isDark ? 6 : 10)).rgb());
    }
    return colors;
}

} // namespace

Theme Theme::of(const QPalette& palette)
{
    return themeOn(palette.color(QPalette::Active, QPalette::Base),
                   palette.color(QPalette::Active, QPalette::Text));
}

Theme Theme::paper()
{
    return themeOn(Qt::white, QColor{0x1c1f24});
}

QColor Theme::spanColor(std::string_view name) const
{
    // FNV-1a, because qHash and std::hash may differ between runs and releases.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char letter : name)
        hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;

    static const std::array palettes{spanPalette(false), spanPalette(true)};
    const std::vector<QRgb>& colors = palettes[isDark ? 1 : 0];
    return colors[(hash >> 40) % (colors.size() / Shades) * Shades + (hash >> 32) % Shades];
}

QColor Theme::lineColor(std::string_view name) const
{
    return QColor::fromHsl(spanColor(name).hslHue(), 130, isDark ? 160 : 105).toRgb();
}

QColor mix(const QColor& from, const QColor& to, double share)
{
    const auto between = [share](int first, int second) { return qRound(first + (second - first) * share); };
    return {between(from.red(), to.red()), between(from.green(), to.green()),
            between(from.blue(), to.blue())};
}

} // namespace dwell
