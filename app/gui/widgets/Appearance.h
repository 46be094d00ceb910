#pragma once

#include "app/gui/base/Theme.h"

#include <QIcon>

namespace dwell {

enum class Appearance { System, Light, Dark };

Appearance savedAppearance();
// Sets the application's palette, styles the window and all that belongs to it, and remembers the choice.
void applyAppearance(QWidget& window, Appearance appearance);

// Picks the rules of the style sheet that apply: "title", "heading", "muted", "primary", "card" and so on.
void setStyleRole(QWidget& widget, const char* role);

QFont fixedFont();

// resources/icons/NAME.svg, drawn in one colour of the current theme.
QIcon icon(const QString& name, QColor Theme::* color = &Theme::text);

} // namespace dwell
