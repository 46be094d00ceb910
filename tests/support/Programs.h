#pragma once

#include <QJsonArray>
#include <QJsonObject>
#include <QStringList>

namespace dwell::test {

// How many milliseconds to wait for what must happen, however slow the machine.
constexpr int Patience = 120'000;

QString dwellProgram();
// The program built from tests/targets/NAME.c or NAME.cpp.
QString targetProgram(const QString& name);

struct Outcome {
    int status = -1; // 128 + signal if it was killed
    QByteArray output;
    QByteArray errors;
};

Outcome run(const QString& program, const QStringList& arguments);
Outcome runDwell(const QStringList& arguments);

// The rows of `dwell report SESSION TABLE --format json OPTIONS`. Throws if the command fails.
QJsonArray reportRows(const QString& session, const QString& table, const QStringList& options = {});
// The first row with this value in that column. Throws if there is none.
QJsonObject rowWhere(const QJsonArray& rows, const QString& column, const QJsonValue& value);

} // namespace dwell::test
