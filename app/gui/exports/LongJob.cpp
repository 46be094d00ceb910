#include "app/gui/exports/LongJob.h"

#include "app/gui/base/Job.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"

#include <QProgressDialog>
#include <QTimer>

#include <atomic>

namespace dwell {

void startLongJob(QWidget& parent, const LongJob& job)
{
    using Ending = std::function<void()>;
    auto* dialog = new QProgressDialog{{}, "Cancel", 0, 0, &parent};
    dialog->setWindowTitle(job.title);
    dialog->setLabel(makeLabel(job.label));
    dialog->setAutoClose(false);
    dialog->setAutoReset(false);
    dialog->setMinimumWidth(dialog->fontMetrics().averageCharWidth() * 55);
    QObject::connect(dialog, &QProgressDialog::canceled, dialog, &QObject::deleteLater);

    const auto percent = std::make_shared<std::atomic<int>>(-1);
    auto* timer = new QTimer{dialog};
    QObject::connect(timer, &QTimer::timeout, dialog, [dialog, percent] {
        if (*percent >= 0) {
            dialog->setMaximum(100);
            dialog->setValue(*percent);
        }
        if (!dialog->wasCanceled())
            dialog->show();
    });
    timer->start(200);
    if (job.isModal) {
        dialog->setWindowModality(Qt::WindowModal);
        dialog->show();
    }

    const auto close = [dialog, timer] {
        timer->stop();
        dialog->hide();
        dialog->deleteLater();
    };
    auto* running = new Job<Ending>;
    running->setParent(dialog);
    QObject::connect(running, &JobBase::failed, dialog,
                     [close, &parent, title = job.failure](const QString& message) {
                         close();
                         showError(&parent, title, message);
                     });
    running->restart(
        [work = job.work, percent](std::stop_token stop) {
            return work(std::move(stop), [percent](double share) { *percent = int(share * 100); });
        },
        [close](const Ending& ending) {
            close();
            ending();
        });
}

} // namespace dwell
