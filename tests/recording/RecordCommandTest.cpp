#include "collectors/proc/ProcessList.h"
#include "core/base/FileDescriptor.h"
#include "tests/support/Recordings.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QDir>
#include <QScopeGuard>
#include <QTest>

#include <csignal>

#include <fcntl.h>
#include <sys/ioctl.h>

using namespace dwell;
using namespace dwell::test;

namespace {

QByteArray contentOf(const QString& path)
{
    return QByteArray::fromStdString(readFile(path.toStdString()).value_or(""));
}

QStringList filesIn(const UserFolder& folder)
{
    return QDir{folder.path("")}.entryList(QDir::Files | QDir::Hidden);
}

// Starts recording a shell script, and returns the first thing that it prints as a number.
int startScript(const UserFolder& folder, QProcess& recorder, const QString& script,
                const QStringList& options = {})
{
    folder.start(recorder, folder.recordCommand(options + QStringList{"sh", "-c", script}));
    const bool isUnderWay = recorder.waitForReadyRead(Patience) &&
                            QTest::qWaitFor([&] { return QFile::exists(folder.session()); }, Patience);
    return isUnderWay ? recorder.readLine().trimmed().toInt() : 0;
}

void send(const QProcess& process, int signal)
{
    if (process.processId() > 0)
        ::kill(pid_t(process.processId()), signal);
}

// For a process that a test's target has left behind.
auto killAtExit(int pid)
{
    return qScopeGuard([pid] {
        if (pid > 0)
            ::kill(pid, SIGKILL);
    });
}

bool isRunning(int pid)
{
    const QByteArray stat = contentOf(QString{"/proc/%1/stat"}.arg(pid));
    return !stat.isEmpty() && !stat.contains(") Z ");
}

} // namespace

// How `dwell record` starts, stops and fails.
class RecordCommandTest : public QObject {
    Q_OBJECT

private slots:
    void exitsAsTheTargetDoes_data()
    {
        QTest::addColumn<QString>("script");
        QTest::addColumn<int>("status");
        QTest::newRow("success") << "exit 0" << 0;
        QTest::newRow("failure") << "exit 42" << 42;
        QTest::newRow("killed") << "kill -KILL $$" << 137;
    }
    void exitsAsTheTargetDoes()
    {
        QFETCH(QString, script);
        QFETCH(int, status);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome =
            folder.record({"-q", "--", "sh", "-c", "echo out; echo error >&2; " + script});
        QCOMPARE(outcome.status, status);
        QCOMPARE(outcome.output, "out\n");
        QCOMPARE(outcome.errors, "error\n");
        QCOMPARE(openSession(folder.session())->info().exitCode, status);
        QCOMPARE(filesIn(folder), {"session.dwell"});
    }

    void refusesBadInputAndHarmsNothing_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<int>("status");
        QTest::addColumn<QByteArray>("message");
        const auto row = [](const QString& words, int status, const char* message) {
            QTest::newRow(message) << words.split(' ', Qt::SkipEmptyParts) << status << QByteArray{message};
        };
        row("", 125, "nothing to record");
        row("-- no-such-command-anywhere", 127, "command not found");
        row("-- ./missing", 127, "no such file");
        row("-- /etc/passwd", 126, "permission denied");
        row("-C /no/such/folder -- true", 125, "cannot run in the folder");
        row("-e NOVALUE -- true", 125, "NAME=VALUE");
        row("--pid 2147483647", 125, "no such process");
        row("--pid 0", 125, "attach to process 0");
        row("--pid 2147483647 -- true", 125, "together");
        row("--duration 0s -- true", 125, "longer than zero");
    }
    void refusesBadInputAndHarmsNothing()
    {
        QFETCH(QStringList, arguments);
        QFETCH(int, status);
        QFETCH(QByteArray, message);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome = folder.record(arguments);
        QCOMPARE(outcome.status, status);
        QVERIFY2(outcome.errors.contains(message), outcome.errors);
        QCOMPARE(filesIn(folder), {});

        QCOMPARE(folder.record({"true"}).status, 0);
        const QByteArray old = contentOf(folder.session());
        QCOMPARE(folder.record(QStringList{"--force"} + arguments).status, status);
        QCOMPARE(contentOf(folder.session()), old);
        QCOMPARE(filesIn(folder), {"session.dwell"});
    }

    void refusesAProcessOfAnotherUser()
    {
        if (::geteuid() != 0)
            QSKIP("starting processes as two users needs root");
        BackgroundProcess target;
        target.start("sleep", {"600"});
        QVERIFY(target.waitForStarted());
        const UserFolder folder{User::Ordinary};
        const Outcome outcome = folder.record({"--pid", QString::number(target.processId())});
        QCOMPARE(outcome.status, 125);
        QVERIFY2(outcome.errors.contains("another user"), outcome.errors);
        QCOMPARE(filesIn(folder), {});
    }

    void doesNotRunTheCommandWithoutASession()
    {
        const UserFolder folder{User::Ordinary};
        QCOMPARE(folder.run({"mkdir", "-m", "555", "locked"}).status, 0);
        QCOMPARE(folder.record({"true"}).status, 0);
        for (const char* output : {"locked/new.dwell", "missing/new.dwell", "session.dwell", "locked"}) {
            const Outcome outcome = folder.run({folder.dwell(), "record", "-o", output, "echo", "ran"});
            QCOMPARE(outcome.status, 125);
            QCOMPARE(outcome.output, "");
            QVERIFY2(outcome.errors.contains(output), outcome.errors);
        }
        QCOMPARE(folder.record({"--force", "false"}).status, 1);
        QCOMPARE(openSession(folder.session())->info().command, "false");
    }

    void choosesANewName()
    {
        const UserFolder folder{User::Ordinary};
        QVERIFY(folder.run({folder.dwell(), "record", "/bin/true"}).errors.contains("dwell open true.dwell"));
        QVERIFY(
            folder.run({folder.dwell(), "record", "/bin/true"}).errors.contains("dwell open true-2.dwell"));
        QCOMPARE(filesIn(folder), (QStringList{"true-2.dwell", "true.dwell"}));
    }

    void setsFolderAndVariablesButStoresNoValues_data() { addUserRows(); }
    void setsFolderAndVariablesButStoresNoValues()
    {
        QFETCH(User, user);
        const UserFolder folder{user};
        const Outcome outcome =
            folder.run(QStringList{"env", "OURS=inherited-secret", "HOME=old"} +
                       folder.recordCommand({"-C", "/usr", "-e", "HOME=given-secret", "--", "sh", "-c",
                                             "echo $HOME $OURS $(pwd -P)"}));
        QCOMPARE(outcome.output, "given-secret inherited-secret /usr\n");
        QVERIFY(!contentOf(folder.session()).contains("-secret"));
        const SessionInfo info = openSession(folder.session())->info();
        QCOMPARE(info.command, "sh -c 'echo $HOME $OURS $(pwd -P)'");
        QCOMPARE(info.facts.at("directory"), "/usr");
        QCOMPARE(info.facts.at("kernel") + "\n", readFile("/proc/sys/kernel/osrelease"));
        QVERIFY(std::abs(info.wallClockStart - readClock(CLOCK_REALTIME)) < 3600 * Second);
    }

    void passesOnWhatItInherits_data()
    {
        QTest::addColumn<QStringList>("prefix");
        QTest::newRow("plain") << QStringList{};
        QTest::newRow("signals") << QStringList{"env", "--ignore-signal=CHLD,HUP,INT,PIPE",
                                                "--block-signal=USR1,TERM"};
        QTest::newRow("limits") << QStringList{"prlimit", "--nofile=200:"};
        QTest::newRow("closed streams") << QStringList{"sh", "-c", R"(exec "$@" <&- 2>&-)", "sh"};
    }
    void passesOnWhatItInherits()
    {
        QFETCH(QStringList, prefix);
        const UserFolder folder{User::Ordinary};
        const QStringList command{folder.target("oddities"), "self"};
        const Outcome recorded = folder.run(prefix + folder.recordCommand(command));
        QCOMPARE(recorded.status, 0);
        QVERIFY(recorded.output.contains("signal 2"));
        QCOMPARE(recorded.output.split('\n'), folder.run(prefix + command).output.split('\n'));
        QCOMPARE(flawOf(*openSession(folder.session())), QString{});
    }

    void survivesABrokenPipe()
    {
        const UserFolder folder{User::Ordinary};
        // The target waits for the end of the pipe's reader.
        const QString script = R"({ "$@" 2>&1; echo $? > status; } | { exec <&-; touch closed; })";
        folder.run(QStringList{"sh", "-c", script, "sh"} +
                   folder.recordCommand({"sh", "-c", "until [ -e closed ]; do sleep 0.01; done; exit 3"}));
        QCOMPARE(contentOf(folder.path("status")), "3\n");
    }

    void passesOnASignal_data()
    {
        QTest::addColumn<int>("signal");
        QTest::newRow("INT") << SIGINT;
        QTest::newRow("TERM") << SIGTERM;
        QTest::newRow("HUP") << SIGHUP;
    }
    void passesOnASignal()
    {
        QFETCH(int, signal);
        const UserFolder folder{User::Ordinary};
        BackgroundProcess recorder;
        recorder.setChildProcessModifier([signal] { ::signal(signal, SIG_DFL); });
        QVERIFY(startScript(folder, recorder, "echo $$; exec sleep 600") > 0);
        send(recorder, signal);
        QVERIFY(recorder.waitForFinished(Patience));
        QCOMPARE(recorder.exitCode(), 128 + signal);
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(flawOf(*data), QString{});
        QCOMPARE(data->info().exitCode, 128 + signal);
    }

    void letsCtrlCReachTheTargetOnce()
    {
        const FileDescriptor terminal{::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
        QVERIFY(terminal && ::unlockpt(terminal.get()) == 0);
        const UserFolder folder{User::Ordinary};
        BackgroundProcess recorder;
        recorder.setChildProcessModifier([&] {
            ::signal(SIGINT, SIG_DFL);
            ::setsid();
            ::ioctl(::ioctl(terminal.get(), TIOCGPTPEER, O_RDWR), TIOCSCTTY, 0);
        });
        const QString script = "n=0; trap 'n=$((n+1))' INT; echo $$; until [ $n != 0 ]; do sleep 0.01; done; "
                               "sleep 0.2; exit $((10+n))";
        QVERIFY(startScript(folder, recorder, script) > 0);
        QCOMPARE(::write(terminal.get(), "\x03", 1), 1);
        QVERIFY(recorder.waitForFinished(Patience));
        QCOMPARE(recorder.exitCode(), 11);
        QCOMPARE(flawOf(*openSession(folder.session())), QString{});
    }

    void leavesATargetThatWillNotStop()
    {
        const UserFolder folder{User::Ordinary};
        BackgroundProcess recorder;
        const int pid = startScript(folder, recorder, "trap '' TERM; echo $$; exec sleep 600");
        const auto cleanUp = killAtExit(pid);
        send(recorder, SIGTERM);
        QVERIFY(recorder.waitForFinished(Patience));
        QCOMPARE(recorder.exitCode(), 128 + SIGTERM);
        QVERIFY(isRunning(pid));
        QVERIFY(recorder.readAllStandardError().contains("Left running: sleep (" + QByteArray::number(pid)));
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(flawOf(*data), QString{});
        QVERIFY(!data->info().exitCode);
    }

    void endsTheTargetAfterTheDuration()
    {
        const UserFolder folder{User::Ordinary};
        QCOMPARE(folder.record({"--duration", "200ms", "sleep", "600"}).status, 0);
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(data->info().exitCode, 128 + SIGTERM);
        QCOMPARE_GE(data->range().length(), 200 * Millisecond);
    }

    void namesDescendantsThatAreLeftRunning_data() { addUserRows(); }
    void namesDescendantsThatAreLeftRunning()
    {
        QFETCH(User, user);
        const UserFolder folder{user};
        const Outcome outcome = folder.record({"sh", "-c", "(sleep 600 & echo $!)"});
        const int pid = outcome.output.trimmed().toInt();
        const auto cleanUp = killAtExit(pid);
        QCOMPARE(outcome.status, 0);
        QVERIFY(isRunning(pid));
        QVERIFY2(outcome.errors.contains("(" + QByteArray::number(pid) + "). With --follow"), outcome.errors);
    }

    void stopsWhatItFollows()
    {
        const UserFolder folder{User::PerfRefused};
        BackgroundProcess recorder;
        const int pid = startScript(folder, recorder, "sleep 600 & echo $!; wait", {"--follow"});
        auto cleanUp = killAtExit(pid);
        send(recorder, SIGTERM);
        QVERIFY(recorder.waitForFinished(Patience));
        QVERIFY(!isRunning(pid));
        cleanUp.dismiss();
        QCOMPARE(flawOf(*openSession(folder.session())), QString{});
    }

    void doesNotFollowAChildThatItWasBornWith()
    {
        const UserFolder folder{User::PerfRefused};
        const Outcome outcome =
            folder.run(QStringList{"sh", "-c", R"(sleep 600 & echo $!; exec "$@")", "sh"} +
                       folder.recordCommand({"--follow", "true"}));
        const auto cleanUp = killAtExit(outcome.output.trimmed().toInt());
        QCOMPARE(outcome.status, 0);
        QCOMPARE(openSession(folder.session())->catalog().processes.size(), 1);
    }

    void detachesOnASignal_data() { addUserRows(); }
    void detachesOnASignal()
    {
        QFETCH(User, user);
        const UserFolder folder{user};
        BackgroundProcess target;
        folder.start(target, {folder.target("threadwork"), "idle=2"});
        QVERIFY(target.waitForReadyRead());
        for (int round = 0; round < 2; ++round) {
            BackgroundProcess recorder;
            folder.start(recorder, folder.recordCommand({"--pid", QString::number(target.processId())}));
            QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(folder.session()), Patience);
            send(recorder, SIGINT);
            QVERIFY(recorder.waitForFinished(Patience));
            QCOMPARE(recorder.exitCode(), 0);
            QVERIFY(isRunning(int(target.processId())));
            const SnapshotPtr data = openSession(folder.session());
            QCOMPARE(flawOf(*data), QString{});
            QVERIFY(data->info().command.ends_with("threadwork idle=2"));
            QVERIFY(QFile::remove(folder.session()));
        }
    }

    void keepsWhatWasCommittedIfKilled_data() { addUserRows(); }
    void keepsWhatWasCommittedIfKilled()
    {
        QFETCH(User, user);
        const UserFolder folder{user};
        BackgroundProcess recorder;
        const int pid = startScript(folder, recorder,
                                    "echo $$; exec " + folder.target("threadwork") + " main:spin=60000");
        const auto cleanUp = killAtExit(pid);
        const auto running = [&] {
            return rowWhere(reportRows(folder.session(), "threads"), "tid", pid)["running_ns"].toDouble();
        };
        QTRY_VERIFY_WITH_TIMEOUT(running() > 200 * Millisecond, Patience);
        recorder.kill();
        QVERIFY(recorder.waitForFinished(Patience));
        QVERIFY(isRunning(pid));
        QCOMPARE(openSession(folder.session())->info().state, SessionState::Interrupted);
        QCOMPARE_GT(running(), 190 * Millisecond);
    }

    void sparesTheTargetWhenTheFileCannotGrow()
    {
        const UserFolder folder{User::Ordinary};
        // The recorder's limit comes down once the session is there. A write then fails as on a full disk.
        const QString script =
            "until [ -e session.dwell ]; do sleep 0.01; done; prlimit --pid $PPID --fsize=0; "
            "sleep 1; echo unharmed";
        const Outcome outcome = folder.record({"sh", "-c", script});
        QCOMPARE(outcome.status, 125);
        QCOMPARE(outcome.output, "unharmed\n");
        QVERIFY2(outcome.errors.contains("session.dwell"), outcome.errors);
        QCOMPARE(openSession(folder.session())->info().state, SessionState::Interrupted);
    }

    void givesTheSessionToTheUserOfSudo()
    {
        if (::geteuid() != 0)
            QSKIP("this needs root");
        const UserFolder folder{User::Root};
        QCOMPARE(
            folder
                .run(QStringList{"env", "SUDO_UID=65534", "SUDO_GID=65534"} + folder.recordCommand({"true"}))
                .status,
            0);
        QCOMPARE(QFileInfo{folder.session()}.ownerId(), 65534U);
    }

    void doctorFindsWhatARecordingGets_data() { addUserRows(); }
    void doctorFindsWhatARecordingGets()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const QByteArray text = folder.run({folder.dwell(), "doctor"}).output.simplified();
        QVERIFY2(text.contains(" /proc polling") && !text.contains("missing /proc polling"), text);
        QCOMPARE(text.contains("missing Switch records"), user == User::PerfRefused);
        QCOMPARE(text.contains("missing Scheduler tracepoints"), user != User::Root);
        QCOMPARE(text.contains("--cap-add PERFMON"), user == User::PerfRefused);
    }

    void pollsWhenPerfEventsAreDenied()
    {
        const UserFolder folder{User::Ordinary};
        QCOMPARE(folder
                     .run(QStringList{folder.target("restricted"), "--no-perf-access"} +
                          folder.recordCommand({"true"}))
                     .status,
                 0);
        const SessionInfo info = openSession(folder.session())->info();
        QCOMPARE(info.facts.at("level"), "proc");
        const auto switches = std::ranges::find(info.sources, "Switch records", &SourceStatus::name);
        QVERIFY(switches != info.sources.end() && switches->availability == Availability::Missing);
        QVERIFY(!switches->remedy.empty());
    }

    void listsProcesses()
    {
        BackgroundProcess target;
        target.start(targetProgram("threadwork"), {"idle=3"});
        QVERIFY(target.waitForReadyRead());
        const std::vector<RunningProcess> processes = listProcesses();
        const auto found = std::ranges::find(processes, target.processId(), &RunningProcess::pid);
        QVERIFY(found != processes.end());
        QCOMPARE(found->parentPid, ::getpid());
        QCOMPARE(found->name, "threadwork");
        QVERIFY(found->command.ends_with(" idle=3"));
        QCOMPARE(found->threadCount, 4);
        QVERIFY(found->mayAttach && !found->user.empty());
    }
};

DWELL_TEST(RecordCommandTest);
#include "RecordCommandTest.moc"
