#include "app/gui/misses/SplitBars.h"

#include "app/gui/base/Strings.h"
#include "app/gui/base/Theme.h"

#include <QPainter>

namespace dwell {
namespace {

struct SplitPart {
    const char* name;
    Nanos StateSplit::* time;
    QColor Theme::* color;
};

constexpr std::array SplitParts{SplitPart{"Running", &StateSplit::running, &Theme::running},
                                SplitPart{"Runnable", &StateSplit::runnable, &Theme::runnable},
                                SplitPart{"Blocked", &StateSplit::blocked, &Theme::blocked},
                                SplitPart{"Unknown", &StateSplit::unknown, &Theme::unknown}};

QBrush brushOf(const SplitPart& part, const Theme& theme)
{
    return part.color == &Theme::unknown ? theme.hatch() : theme.*part.color;
}

QString durationText(Nanos time)
{
    return toQString(formatDuration(double(time)));
}

} // namespace

SplitBars::SplitBars()
{
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

void SplitBars::setMiss(const Miss& miss, bool isOutlier)
{
    m_split = miss.split;
    m_typical = miss.typical;
    m_limit = miss.late.limit;
    m_isOutlier = isOutlier;
    QStringList lines;
    for (const SplitPart& part : SplitParts)
        lines << QString{"%1: %2"}.arg(part.name, durationText(m_split.*part.time)) +
                     (m_typical ? ", typically " + durationText(*m_typical.*part.time) : "");
    setToolTip(toRichText(lines.join('\n')));
    setAccessibleName(lines.join(". "));
    update();
}

QSize SplitBars::sizeHint() const
{
    return {fontMetrics().averageCharWidth() * 68, (fontMetrics().height() + 3) * 4};
}

void SplitBars::paintEvent(QPaintEvent*)
{
    const Theme theme = Theme::of(palette());
    const QFontMetrics metrics = fontMetrics();
    const int line = metrics.height() + 3;
    const int left = metrics.horizontalAdvance("This one") + 8;
    const int room = width() - left - metrics.horizontalAdvance("0.000 ms") - 6;
    const auto xOf = [&](Nanos time) {
        return left + qRound(room * double(time) / double(std::max<Nanos>(m_split.total(), 1)));
    };
    QPainter painter{this};
    const auto write = [&](int x, int row, const QString& text, const QColor& color) {
        painter.setPen(color);
        painter.drawText(QRect{x, row * line, width() - x, line}, Qt::AlignVCenter, text);
    };
    const auto paintBar = [&](int row, const char* title, const StateSplit& split) {
        write(0, row, title, theme.mutedText);
        Nanos reached = 0;
        for (const SplitPart& part : SplitParts) {
            const int from = xOf(reached);
            painter.fillRect(from, row * line + 2, xOf(reached += split.*part.time) - from, line - 4,
                             brushOf(part, theme));
        }
        const int end = xOf(reached) + 5;
        const bool meetsLimit = end - 3 < xOf(m_limit) &&
                                xOf(m_limit) < end + metrics.horizontalAdvance(durationText(reached)) + 2;
        write(meetsLimit ? xOf(m_limit) + 5 : end, row, durationText(reached), theme.text);
    };
    paintBar(1, "This one", m_split);
    if (m_typical)
        paintBar(2, "Typical", *m_typical);
    else
        write(0, 2, "None like it was on time.", theme.mutedText);

    const QColor& color = m_isOutlier ? theme.mutedText : theme.late;
    const QString label = (m_isOutlier ? "p99 " : "deadline ") + durationText(m_limit);
    painter.fillRect(xOf(m_limit), line - 2, 1, (m_typical ? 2 : 1) * line + 2, color);
    const int labelWidth = metrics.horizontalAdvance(label);
    write(std::max(std::min(xOf(m_limit) - labelWidth / 2, width() - labelWidth), 0), 0, label, color);

    int x = 0;
    for (const SplitPart& part : SplitParts) {
        if (m_split.*part.time == 0 && m_typical.value_or(StateSplit{}).*part.time == 0)
            continue;
        const QString text = part.name + (' ' + durationText(m_split.*part.time));
        painter.fillRect(x, 3 * line + line / 2 - 5, 10, 10, brushOf(part, theme));
        write(x + 14, 3, text, theme.mutedText);
        x += 26 + metrics.horizontalAdvance(text);
    }
}

} // namespace dwell
