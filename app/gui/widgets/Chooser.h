#pragma once

#include <QString>

#include <functional>
#include <vector>

class QWidget;

namespace dwell {

struct ChooserEntry {
    QString text; // plain
    QString hint; // shown on the right
    std::function<void()> action;
};

// A field over the top of the window that narrows the entries to those with all the typed words. Enter or a
// click runs one. It goes away then, or with Esc, the focus or `owner`.
void offerChoice(QWidget& owner, const QString& prompt, std::vector<ChooserEntry> entries);

} // namespace dwell
