#pragma once

#include "app/gui/compare/CompareModel.h"
#include "app/gui/report/Report.h"

namespace dwell {

// What is in front when a report is asked for: a comparison if there is one, and otherwise a session.
struct ReportSubject {
    QString name;
    SnapshotPtr data;
    Selection selection;
    ComparedPtr compared;
};

// These ask where to, and do the work on another thread.
void askToWriteReport(QWidget& window, const ReportSubject& subject, const QString& suffix);
void askToWriteTables(QWidget& window, const ReportSubject& subject);

} // namespace dwell
