#include "app/gui/views/ExportMenu.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/ChartFiles.h"
#include "app/gui/widgets/Dialogs.h"
#include "storage/export/TableFormats.h"
#include "storage/session/StagedFile.h"

#include <QClipboard>
#include <QGuiApplication>

namespace dwell {

ExportMenu::ExportMenu(QWidget& owner, const QString& subject) : QMenu{subject, &owner} {}

ExportMenu::ExportMenu(QWidget& owner, const QString& subject, std::function<std::unique_ptr<Chart>()> chart)
    : ExportMenu{owner, subject}
{
    for (const QString suffix : {"png", "svg", "pdf", "csv"}) {
        addAction("Export as " + suffix.toUpper() + "…", this, [this, chart, suffix] {
            save(suffix,
                 [shown = std::shared_ptr{chart()}](const std::string& path) { exportChart(*shown, path); });
        });
    }
    addAction("Copy as Image", this, [this, chart = std::move(chart)] {
        attempt([&] {
            QGuiApplication::clipboard()->setImage(renderChart(*chart()));
            announce(*parentWidget(), "Copied the chart");
        });
    });
}

ExportMenu::ExportMenu(QWidget& owner, const QString& subject, std::function<Table()> table)
    : ExportMenu{owner, subject}
{
    addAction("Export as CSV…", this, [this, table] {
        save("csv", [text = toCsv(table())](const std::string& path) { writeExport(path, text); });
    });
    addAction("Copy as Text", this, [this, table = std::move(table)] {
        QGuiApplication::clipboard()->setText(toQString(toText(table())));
        announce(*parentWidget(), "Copied the table");
    });
}

void ExportMenu::save(const QString& suffix, std::function<void(const std::string&)> write)
{
    askWhereToSave(parentWidget(), "Export " + title(), toFileStem(title().toLower()), suffix,
                   [this, write = std::move(write)](const std::string& path) {
                       attempt([&] {
                           write(path);
                           announce(*parentWidget(), "Exported " + toLine(path));
                       });
                   });
}

void ExportMenu::attempt(const std::function<void()>& work)
{
    try {
        work();
    } catch (const std::exception& error) {
        showError(parentWidget(), "Cannot Export", toLine(error.what()));
    }
}

} // namespace dwell
