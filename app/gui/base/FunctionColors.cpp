#include "app/gui/base/FunctionColors.h"

namespace dwell {

QColor codeColor(const Theme& theme, CodeKind kind, std::string_view name)
{
    const QColor any = theme.spanColor(name).toHsl();
    const auto hueFrom = [&](int first, int last) { return first + any.hslHue() * (last - first) / 360; };
    switch (kind) {
    case CodeKind::Named:
        return QColor::fromHsl(hueFrom(22, 124), theme.isDark ? 96 : 150,
                               std::min(any.lightness(), theme.isDark ? 73 : 255))
            .toRgb();
    case CodeKind::Kernel:
        return QColor::fromHsl(hueFrom(190, 240), any.hslSaturation(), any.lightness()).toRgb();
    case CodeKind::Unnamed: break;
    }
    return QColor::fromHsl(any.hslHue(), 18, any.lightness() + (theme.isDark ? -8 : 14)).toRgb();
}

QColor functionColor(const Theme& theme, const StackTable& table, FunctionId function)
{
    const Function& code = table[function];
    const CodeKind kind = table[code.module].kind == ModuleKind::Kernel ? CodeKind::Kernel
                          : code.hasName                                ? CodeKind::Named
                                                                        : CodeKind::Unnamed;
    return codeColor(theme, kind, code.name);
}

} // namespace dwell
