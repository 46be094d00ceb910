#include "app/gui/base/Strings.h"

#include "core/base/Text.h"

namespace dwell {

QString toLine(std::string_view text)
{
    return toQString(toPrintable(text));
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
