#pragma once

#include <QStringList>

#include <vector>

namespace dwell::bench {

// One command on one session.
struct MatrixTask {
    enum Kind {
        Command,
        Drawing, // it starts Qt
        View,    // its output is that of visitView()
    };

    QString name; // "report zones", "view Latency"
    Kind kind = Command;
    QStringList command;
    QStringList preparation; // a command that makes its input, if it needs one
};

// For every table, chart, export format and view that there is, and the other commands that read a session.
// The names and their order are the same for every session.
std::vector<MatrixTask> matrixTasks(const QString& session);

struct TaskCost {
    double seconds = 0;
    double cpuSeconds = 0;
    double mebibytes = 0;
    QString failure; // or "cut off"
    // Of a view:
    double shownSeconds = 0;
    double buildingSeconds = 0;
    double blockedSeconds = 0;
    QString blockedIn;
};

// The task is cut off after this much CPU time.
TaskCost costOf(const MatrixTask& task, int mostSeconds);

} // namespace dwell::bench
