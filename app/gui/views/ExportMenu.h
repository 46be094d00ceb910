#pragma once

#include "app/gui/base/Chart.h"

#include <QMenu>

namespace dwell {

// The ways to export one table or chart. Each takes what is shown at the moment of the click. The window
// finds these menus among the children of the current view.
class ExportMenu : public QMenu {
    Q_OBJECT

public:
    ExportMenu(QWidget& owner, const QString& subject, std::function<std::unique_ptr<Chart>()> chart);
    ExportMenu(QWidget& owner, const QString& subject, std::function<Table()> table);

private:
    ExportMenu(QWidget& owner, const QString& subject);

    void save(const QString& suffix, std::function<void(const std::string& path)> write);
    void attempt(const std::function<void()>& work);
};

} // namespace dwell
