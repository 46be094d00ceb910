#include "app/gui/exports/SessionExports.h"

#include "app/gui/base/Strings.h"
#include "app/gui/exports/LongJob.h"
#include "app/gui/widgets/Dialogs.h"
#include "storage/export/events/SessionExport.h"

#include <QFileInfo>
#include <QMenu>

namespace dwell {
namespace {

void reportExport(QWidget& owner, const std::string& path, const ExportOutcome& outcome)
{
    const QString done =
        "Exported " + toLine(path) + " (" + toQString(formatBytes(double(outcome.byteCount))) + ")";
    announce(owner, done);
    if (!outcome.notes.empty())
        showNote(&owner, "Export", done + ".\n\n" + toLines(outcome.notes, '\n'));
}

void startExport(QWidget& owner, const SnapshotPtr& data, const ExportPlan& plan)
{
    const auto work = [&owner, data, plan](std::stop_token stop, LongJob::Progress progress) {
        ExportPlan own = plan;
        own.stop = std::move(stop);
        own.onProgress = std::move(progress);
        return [&owner, path = plan.path, outcome = exportSession(*data, own)] {
            reportExport(owner, path, outcome);
        };
    };
    startLongJob(owner, {"Export", "Exporting " + QFileInfo{toLine(plan.path)}.fileName() + "…",
                         "Cannot Export", work});
}

} // namespace

void addSessionExports(QMenu& menu, QWidget& owner, SessionModel& session, const std::string& sessionPath)
{
    const bool isWhole = session.selection() == Selection{.function = session.selection().function};
    const QString stem = toFileStem(QFileInfo{toQString(sessionPath)}.completeBaseName());
    menu.addSeparator();
    for (const ExportKind& kind : ExportKinds) {
        const QString title = (isWhole ? "Session as " : "Selection as ") + toQString(kind.title);
        menu.addAction(title + "…", &owner, [&owner, &session, &kind, title, stem] {
            askWhereToSave(&owner, "Export " + title, stem, toQString(kind.suffix),
                           [&owner, &kind, data = session.snapshot(),
                            selection = session.selection()](const std::string& path) {
                               startExport(owner, data, {kind.format, path, selection});
                           });
        });
    }
}

} // namespace dwell
