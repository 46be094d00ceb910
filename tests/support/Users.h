#pragma once

#include "tests/support/Programs.h"

#include <QProcess>
#include <QTemporaryDir>

namespace dwell::test {

// Who records, and with that the level of the recording.
enum class User {
    Root,        // tracepoints
    Ordinary,    // switch records; nobody, if the tests run as root
    PerfRefused, // polling; an ordinary user under a seccomp filter
};

// For a _data function: the column "user", and a row for each.
void addUserRows();

// The session fact "level" that this user gets on a machine that allows it.
QString levelOf(User user);

// Why this machine cannot offer that, or nothing. It asks the kernel, and not the code under test.
QString whyUnavailable(User user);

#define DWELL_SKIP_UNLESS_AVAILABLE(user)                                                                    \
    do {                                                                                                     \
        if (const QString reason = dwell::test::whyUnavailable(user); !reason.isEmpty())                     \
            QSKIP(qPrintable(reason));                                                                       \
    } while (false)

// Ends with its scope, without a warning.
struct BackgroundProcess : QProcess {
    ~BackgroundProcess() override
    {
        kill();
        waitForFinished();
    }
};

// A temporary folder that the user may write to, and a way to run programs as that user in it. The build
// folder may be out of the user's reach, so name our programs through `program` and `target`.
class UserFolder {
public:
    explicit UserFolder(User user);

    QString path(const QString& name) const { return m_folder.filePath(name); }

    QString program(const QString& builtProgram) const;
    QString dwell() const { return program(dwellProgram()); }
    QString target(const QString& name) const { return program(targetProgram(name)); }

    Outcome run(const QStringList& command) const;
    // Runs `dwell record -o path("session.dwell") ARGUMENTS`.
    Outcome record(const QStringList& arguments) const { return run(recordCommand(arguments)); }
    QStringList recordCommand(const QStringList& arguments) const;
    QString session() const { return path("session.dwell"); }

    // The process id is that of the command itself.
    void start(QProcess& process, const QStringList& command) const;

private:
    QStringList wrap(const QStringList& command) const;

    User m_user;
    QTemporaryDir m_folder;
};

} // namespace dwell::test

Q_DECLARE_METATYPE(dwell::test::User)
