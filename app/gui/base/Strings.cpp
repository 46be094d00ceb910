#include "app/gui/base/Strings.h"

#include "core/base/Text.h"

#include <QStringList>

namespace dwell {

QString toLine(std::string_view text)
{
    return toQString(toPrintable(text));
}

QString toLines(const std::vector<std::string>& texts, char separator)
{
    QStringList lines;
    for (const std::string& text : texts)
        lines.append(toLine(text));
    return lines.join(separator);
}

QString toRichText(const QString& plain)
{
    return "<span style=\"white-space: pre-wrap\">" + plain.toHtmlEscaped() + "</span>";
}

QString toMenuText(QString plain)
{
    return plain.replace('&', "&&");
}

} // namespace dwell
