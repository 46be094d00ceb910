#pragma once

#include <QString>

#include <string_view>
#include <vector>

namespace dwell {

inline QString toQString(std::string_view utf8)
{
    return QString::fromUtf8(utf8.data(), qsizetype(utf8.size()));
}

// A user's text as one line, with control characters spelt out. Good for QPainter and for plain-text labels.
QString toLine(std::string_view text);
QString toLines(const std::vector<std::string>& texts, char separator);

// These keep plain text plain where Qt would read markup into it.
QString toRichText(const QString& plain); // for tooltips, labels and message boxes; keeps line breaks
QString toMenuText(QString plain);        // for menus, buttons and tabs, where & marks a shortcut

} // namespace dwell
