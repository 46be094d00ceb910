#include "app/gui/report/ReportWriter.h"

#include "app/gui/base/Strings.h"
#include "app/gui/exports/LongJob.h"
#include "app/gui/widgets/Dialogs.h"
#include "core/base/Error.h"
#include "storage/compare/ComparisonFormats.h"
#include "storage/export/TableFolder.h"
#include "storage/session/StagedFile.h"

#include <QWidget>

namespace dwell {
namespace {

QString stemOf(const ReportSubject& subject)
{
    return toFileStem(subject.name) + (subject.compared ? "-comparison" : "");
}

using Ending = std::function<void()>; // runs on the window's thread

void startWriting(QWidget& window, const std::string& path,
                  const std::function<Ending(std::stop_token)>& write)
{
    const auto work = [&window, path, write](std::stop_token stop, const LongJob::Progress&) {
        return [&window, path, end = write(std::move(stop))] {
            try {
                end();
                announce(window, "Exported " + toLine(path));
            } catch (const Error& error) {
                showError(&window, "Cannot Export", toLine(error.what()));
            }
        };
    };
    startLongJob(window, {"Report", "Writing " + toLine(path).section('/', -1) + "…", "Cannot Export", work});
}

} // namespace

void askToWriteReport(QWidget& window, const ReportSubject& subject, const QString& suffix)
{
    askWhereToSave(
        &window, "Write Report", stemOf(subject), suffix, [&window, subject](const std::string& path) {
            startWriting(window, path, [subject, path](std::stop_token stop) -> Ending {
                const ComparedPtr& compared = subject.compared;
                return [path, report = compared ? reportOfComparison(compared->sides, compared->comparison,
                                                                     Extent::Highlights, stop)
                                                : reportOfSession(subject.data, subject.selection,
                                                                  subject.name.toStdString(), stop)] {
                    writeReport(report, path);
                };
            });
        });
}

void askToWriteTables(QWidget& window, const ReportSubject& subject)
{
    askForFolder(&window, {}, [&window, subject](const std::string& parent) {
        // A new one, so that no file of the user's is replaced.
        const std::string folder = unusedPath(parent + "/" + stemOf(subject).toStdString() + "-tables", "");
        startWriting(window, folder, [subject, folder](std::stop_token stop) -> Ending {
            if (const ComparedPtr& compared = subject.compared)
                writeCsvFolder(compared->sides, compared->comparison, folder, stop);
            else
                writeCsvFolder(*subject.data, subject.selection, folder, stop);
            return [] {};
        });
    });
}

} // namespace dwell
