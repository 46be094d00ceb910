#include "tests/support/Programs.h"

#include <QCoreApplication>
#include <QDir>
#include <QJsonDocument>
#include <QProcess>

#include <stdexcept>

namespace dwell::test {

QString dwellProgram()
{
    return QCoreApplication::applicationDirPath() + "/dwell";
}

QString targetProgram(const QString& name)
{
    return QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../targets/" + name);
}

Outcome run(const QString& program, const QStringList& arguments)
{
    QProcess process;
    process.start(program, arguments);
    process.closeWriteChannel();
    if (!process.waitForFinished(300'000))
        return {-1, {}, process.errorString().toUtf8()};
    const int status = process.exitCode() + (process.exitStatus() == QProcess::CrashExit ? 128 : 0);
    return {status, process.readAllStandardOutput(), process.readAllStandardError()};
}

Outcome runDwell(const QStringList& arguments)
{
    return run(dwellProgram(), arguments);
}

QJsonArray reportRows(const QString& session, const QString& table, const QStringList& options)
{
    const Outcome outcome = runDwell(QStringList{"report", session, table, "--format", "json"} + options);
    if (outcome.status != 0)
        throw std::runtime_error{"dwell report failed: " + outcome.errors.toStdString()};
    return QJsonDocument::fromJson(outcome.output).object().value("rows").toArray();
}

QJsonObject rowWhere(const QJsonArray& rows, const QString& column, const QJsonValue& value)
{
    for (const QJsonValue row : rows) {
        if (row[column] == value)
            return row.toObject();
    }
    throw std::runtime_error{"no row has " + column.toStdString() + " = " +
                             value.toVariant().toString().toStdString() + " in " +
                             QJsonDocument{rows}.toJson().left(2000).toStdString()};
}

} // namespace dwell::test
