#pragma once

#include "core/analyses/Analyses.h"
#include "storage/export/TableFormats.h"
#include "tests/support/Errors.h"
#include "tests/support/Recordings.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QCoreApplication>
#include <QDir>
#include <QTest>

#include <deque>
#include <thread>

#include <sched.h>
#include <sys/mount.h>

namespace dwell::test {

// Unlike QVERIFY it works in any function and on any thread.
inline void require(bool holds, const QString& complaint)
{
    if (!holds)
        throw std::runtime_error{complaint.toStdString()};
}

inline void await(const char* what, const std::function<bool()>& condition)
{
    for (const QDeadlineTimer deadline{Patience}; !condition();) {
        require(!deadline.hasExpired(), QString{"waited in vain for "} + what);
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
}

inline Outcome outcomeOf(QProcess& process)
{
    require(process.state() == QProcess::NotRunning || process.waitForFinished(Patience), "a process hangs");
    return {process.exitCode() + (process.exitStatus() == QProcess::CrashExit ? 128 : 0),
            process.readAllStandardOutput(), process.readAllStandardError()};
}

// Until `faulty` has come to its next step "wait". Returns its pid.
inline int awaitTarget(QProcess& process)
{
    while (!process.canReadLine())
        require(process.waitForReadyRead(Patience), "the target says nothing");
    return process.readLine().trimmed().toInt();
}

inline void releaseTarget(QProcess& process)
{
    process.write("\n");
    process.waitForBytesWritten(Patience);
}

// Runs jobs that mostly wait side by side, for each kind of user in turn. Returns their complaints.
inline QString asEachUser(int count, const std::function<void(int, const UserFolder&)>& job)
{
    // Programs are copied first, since another thread's child would hold the copy open and keep it from
    // running.
    std::deque<UserFolder> folders;
    for (int index = 0; index < count; ++index) {
        const auto user = User(index % 3);
        const UserFolder& folder =
            folders.emplace_back(whyUnavailable(user).isEmpty() ? user : User::PerfRefused);
        folder.dwell();
        folder.target("faulty");
    }
    std::vector<QString> complaints(static_cast<std::size_t>(count));
    std::vector<std::jthread> threads;
    threads.reserve(complaints.size());
    for (int index = 0; index < count; ++index) {
        threads.emplace_back([&, index] {
            try {
                job(index, folders[std::size_t(index)]);
            } catch (const std::exception& error) {
                complaints[std::size_t(index)] = QString{"job %1: %2\n"}.arg(index).arg(error.what());
            }
        });
    }
    threads.clear();
    for (const QString& complaint : complaints) {
        if (!complaint.isEmpty())
            qWarning("%s", qPrintable(complaint));
    }
    return QStringList{complaints.begin(), complaints.end()}.join("");
}

inline QByteArray bytesOf(const QString& path)
{
    QFile file{path};
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray{};
}

inline void putBytes(const QString& path, const QByteArray& bytes)
{
    QFile file{path};
    require(file.open(QIODevice::WriteOnly) && file.write(bytes) == bytes.size(), "cannot write " + path);
}

inline QStringList filesIn(const QString& folder)
{
    return QDir{folder}.entryList(QDir::Files | QDir::Hidden | QDir::System);
}

// The zones that have ended.
inline std::int64_t zonesIn(const Snapshot& data)
{
    std::int64_t count = 0;
    for (const TrackId track : data.tracksWith(Role::Zones))
        count += std::ssize(eventsOf(data, track));
    return count;
}

inline std::int64_t lostIn(const Snapshot& data, Source source = Source::Probe)
{
    std::int64_t count = 0;
    for (const Gap& gap : data.catalog().gaps)
        count += gap.source == source ? gap.lostEvents : 0;
    return count;
}

using Report = std::optional<std::string>;

// Each report with its notes, or nothing where it fails with an Error.
inline std::vector<Report> everyReportOf(const Snapshot& data, const Selection& selection = {})
{
    std::vector<Report> reports;
    for (const Analysis& analysis : analyses()) {
        try {
            reports.emplace_back(toJson(analysis.run(data.afresh(), selection, {})));
        } catch (const Error&) {
            reports.emplace_back();
        }
    }
    return reports;
}

// From now on, mounts are seen only by this thread and what it starts. It needs root.
inline bool keepMountsPrivate()
{
    // Qt keeps its first answer. In a chroot, /proc/self/exe would afterwards give the path from outside.
    QCoreApplication::applicationDirPath();
    return ::unshare(CLONE_NEWNS) == 0 && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

} // namespace dwell::test
