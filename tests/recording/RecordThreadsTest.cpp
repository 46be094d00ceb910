#include "tests/support/Recordings.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QFile>
#include <QTest>

#include <set>

#include <unistd.h>

using namespace dwell;
using namespace dwell::test;

// Fetches the row's user, and makes `folder` for them.
#define FETCH_FOLDER                                                                                         \
    QFETCH(User, user);                                                                                      \
    DWELL_SKIP_UNLESS_AVAILABLE(user);                                                                       \
    const UserFolder folder(user)

// Opens the folder's session as `data`, and checks the rules that every recording keeps.
#define OPEN_RECORDING(outcome)                                                                              \
    QVERIFY2((outcome).status == 0, (outcome).errors);                                                       \
    const SnapshotPtr data = openSession(folder.session());                                                  \
    QCOMPARE(flawOf(*data), QString{})

#define VERIFY_NEAR(actual, expected, tolerance)                                                             \
    QVERIFY2(std::abs(std::int64_t(actual) - (expected)) <= (tolerance),                                     \
             qPrintable(QString{"%1 against %2"}.arg(actual).arg(expected)))

namespace {

// From the lines "tid cpu_ns" that targets print.
std::map<int, Nanos> ownClocksIn(const QByteArray& output)
{
    std::map<int, Nanos> clocks;
    for (const QByteArray& line : output.split('\n')) {
        if (const QByteArrayList words = line.split(' '); words.size() == 2)
            clocks[words[0].toInt()] = words[1].toLongLong();
    }
    return clocks;
}

Nanos cpuTimeOf(const QProcess& process)
{
    clockid_t clock{};
    return ::clock_getcpuclockid(pid_t(process.processId()), &clock) == 0 ? readClock(clock) : 0;
}

std::optional<ThreadId> threadWith(const Snapshot& data, int tid)
{
    const auto& threads = data.catalog().threads;
    const auto found = std::ranges::find(threads, tid, &Thread::tid);
    return found == threads.end() ? std::nullopt : std::optional{ThreadId(found - threads.begin())};
}

bool hasSpans(const Snapshot& data, ThreadId thread)
{
    return std::ranges::any_of(data.tracksOf(thread), [&](TrackId track) {
        return data.track(track).role == Role::Running && data.track(track).shape == Shape::Spans;
    });
}

} // namespace

// What a recording says about threads and processes, at each level.
class RecordThreadsTest : public QObject {
    Q_OBJECT

private slots:
    void cpuTimesAgreeWithOwnClocks_data()
    {
        QTest::addColumn<User>("user");
        QTest::addColumn<QString>("work");
        for (const User user : {User::Root, User::Ordinary, User::PerfRefused}) {
            for (const char* work :
                 {"spin=400 bursts=300 main:spin=200", "pingpong=300", "pin yield=300 yield=400"})
                QTest::addRow("%s, %s", qPrintable(levelOf(user)), work) << user << work;
        }
    }
    void cpuTimesAgreeWithOwnClocks()
    {
        QFETCH(QString, work);
        FETCH_FOLDER;
        const Outcome outcome = folder.record(QStringList{folder.target("threadwork")} + work.split(' '));
        OPEN_RECORDING(outcome);
        QCOMPARE(QString::fromStdString(data->info().facts.at("level")), levelOf(user));

        const std::map<int, Nanos> clocks = ownClocksIn(outcome.output);
        QVERIFY(clocks.size() >= 2);
        const QJsonArray rows = reportRows(folder.session(), "threads");
        Nanos sum = 0;
        for (const auto& [tid, clock] : clocks) {
            VERIFY_NEAR(rowWhere(rows, "tid", tid)["running_ns"].toDouble(), clock, clock / 20);
            QCOMPARE(hasSpans(*data, *threadWith(*data, tid)), user != User::PerfRefused);
            sum += clock;
        }
        VERIFY_NEAR(totalOf(*data, Role::TotalCpu), sum, sum / 20);
        VERIFY_NEAR(totalOf(*data, Role::ProcessCpu), sum, sum / 20);
    }

    void tellsWaitingFromSleeping_data() { addUserRows(); }
    void tellsWaitingFromSleeping()
    {
        FETCH_FOLDER;
        const Outcome outcome =
            folder.record({folder.target("threadwork"), "pin", "spin=300", "spin=300", "sleep=300"});
        OPEN_RECORDING(outcome);
        const QJsonArray rows = reportRows(folder.session(), "threads");
        const std::map<int, Nanos> clocks = ownClocksIn(outcome.output);
        QCOMPARE(clocks.size(), 3);
        for (const auto& [tid, clock] : clocks) {
            const char* column = clock > 100 * Millisecond ? "runnable_ns" : "sleeping_ns";
            QCOMPARE_GT(rowWhere(rows, "tid", tid)[column].toDouble(), 200 * Millisecond);
        }
    }

    void countsProcessesThatLiveBetweenPolls_data() { addUserRows(); }
    void countsProcessesThatLiveBetweenPolls()
    {
        FETCH_FOLDER;
        const QString script = "for i in $(seq 1000); do /bin/true; done; cat /proc/$$/stat";
        const Outcome outcome = folder.record({"sh", "-c", script});
        OPEN_RECORDING(outcome);

        // The shell's own account: four times in clock ticks, each rounded down, and without the last cat.
        const Nanos tick = Second / ::sysconf(_SC_CLK_TCK);
        Nanos expected = 2 * tick;
        for (const QByteArray& field : outcome.output.split(' ').mid(13, 4))
            expected += field.toLongLong() * tick;
        VERIFY_NEAR(totalOf(*data, Role::TotalCpu), expected, 3 * tick + expected / 50);
        if (user == User::PerfRefused)
            QVERIFY(hasNoteWith(*data, "in no thread"));
        else
            QCOMPARE(threadsNamed(*data, "true").size(), 1000);
        QVERIFY(std::ranges::all_of(data->catalog().processes,
                                    [](const Process& one) { return one.end.has_value(); }));
        QVERIFY(!hasNoteWith(*data, "Left running"));
    }

    void keepsTheLastMomentsOfAProcess_data() { addUserRows(); }
    void keepsTheLastMomentsOfAProcess()
    {
        FETCH_FOLDER;
        const Outcome outcome =
            folder.record({folder.target("threadwork"), "main:memory=200", "main:sleep=250"});
        OPEN_RECORDING(outcome);
        // Freeing the memory comes after the thread's last look at its clock, and after its exit is reported.
        const Nanos total = totalOf(*data, Role::TotalCpu);
        QCOMPARE_GT(total, ownClocksIn(outcome.output).begin()->second);
        VERIFY_NEAR(totalOf(*data, Role::Running), total, total / 25);

        const std::int64_t bytes = 200 << 20;
        VERIFY_NEAR(totalOf(*data, Role::MinorFaults), bytes / ::sysconf(_SC_PAGESIZE), 2000);
        const LaneId memory = data->lanesOf(data->tracksWith(Role::Memory).at(0)).front();
        VERIFY_NEAR(data->lane(memory).total.max, bytes, bytes / 10);
    }

    void seesAPeakOfMemoryBetweenTwoReadings()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({folder.target("threadwork"), "main:spike=40", "main:sleep=400"}).status, 0);
        const qint64 bytes = 40 << 20;
        VERIFY_NEAR(reportRows(folder.session(), "processes").first()["peak_memory_bytes"].toInteger(), bytes,
                    bytes / 5);
    }

    void countsInputOutputAndSwitchesOnce_data() { addUserRows(); }
    void countsInputOutputAndSwitchesOnce()
    {
        FETCH_FOLDER;
        if (!QFile::exists("/proc/self/io"))
            QSKIP("this kernel does not count I/O");
        // The kernel adds the I/O of the inner shell to that of the outer one when it exits.
        const QString inner = "head -c 30000000 /dev/zero > /dev/null; sleep 0.3";
        const Outcome outcome = folder.record({"sh", "-c", R"(sh -c "$1; true"; exec "$2" main:bursts=100)",
                                               "sh", inner, folder.target("threadwork")});
        OPEN_RECORDING(outcome);
        VERIFY_NEAR(totalOf(*data, Role::ReadBytes), 30'000'000, 200'000);
        VERIFY_NEAR(totalOf(*data, Role::WrittenBytes), 30'000'000, 200'000);
        // One sleep for each millisecond of work.
        VERIFY_NEAR(totalOf(*data, Role::VoluntarySwitches), 100, 50);
    }

    void recordsAProgramThatEndsAtOnce_data() { addUserRows(); }
    void recordsAProgramThatEndsAtOnce()
    {
        FETCH_FOLDER;
        const Outcome outcome = folder.record({"true"});
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().threads.size(), 1);
        QCOMPARE(data->thread({}).name(), "true");
        QCOMPARE(data->process({}).command, "true");
        QCOMPARE_GT(totalOf(*data, Role::Running), 0);
        QCOMPARE_GE(totalOf(*data, Role::TotalCpu), totalOf(*data, Role::Running) / 2);
        QCOMPARE(data->tracksWith(Role::CpuBusy).size(), std::size_t(*data->info().cores));
    }

    void keepsOddNames_data() { addUserRows(); }
    void keepsOddNames()
    {
        FETCH_FOLDER;
        const QString script = R"script(exec "$0" names 'a) b' '"q", <b>=1+1' 'two
lines' "$(printf 'bad\377')")script";
        const Outcome outcome = folder.record({"sh", "-c", script, folder.target("oddities")});
        OPEN_RECORDING(outcome);
        const std::map<int, Nanos> clocks = ownClocksIn(outcome.output);
        for (const char* name : {"a) b", "\"q\", <b>=1+1", "two\nlines", "bad\\xff"}) {
            const std::vector<ThreadId> threads = threadsNamed(*data, name);
            QCOMPARE(threads.size(), 1);
            const Nanos clock = clocks.at(data->thread(threads[0]).tid);
            VERIFY_NEAR(totalOf(*data, Role::Running, threads[0]), clock, clock / 20);
        }
    }

    void tellsApartProcessesWithOnePid_data()
    {
        QTest::addColumn<QString>("level");
        for (const char* level : {"tracepoints", "switches", "proc"})
            QTest::newRow(level) << level;
    }
    void tellsApartProcessesWithOnePid()
    {
        QFETCH(QString, level);
        const UserFolder folder{User::Root};
        const Outcome outcome = folder.record({"--level", level, folder.target("oddities"), "reuse"});
        if (outcome.status == 77)
            QSKIP("choosing a pid needs root");
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().processes.size(), 3);
        const ThreadId first = threadsNamed(*data, "first").at(0);
        const ThreadId second = threadsNamed(*data, "second").at(0);
        QCOMPARE(data->thread(first).tid, data->thread(second).tid);
        QVERIFY(data->thread(first).process != data->thread(second).process);
        QCOMPARE_LE(*data->thread(first).end, data->thread(second).start);
        VERIFY_NEAR(totalOf(*data, Role::Running, first), 100 * Millisecond, 5 * Millisecond);
        VERIFY_NEAR(totalOf(*data, Role::Running, second), 300 * Millisecond, 15 * Millisecond);
        VERIFY_NEAR(totalOf(*data, Role::TotalCpu), 400 * Millisecond, 20 * Millisecond);
        for (const ThreadId thread : {first, second}) {
            const auto roleOf = [&](TrackId track) { return data->track(track).role; };
            QCOMPARE(
                std::ranges::count(data->tracksOf(data->thread(thread).process), Role::ProcessCpu, roleOf),
                1);
        }
    }

    void followsExecFromAnyThread_data() { addUserRows(); }
    void followsExecFromAnyThread()
    {
        FETCH_FOLDER;
        const Outcome outcome =
            folder.record({folder.target("oddities"), "exec", folder.target("threadwork"), "main:spin=400"});
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().processes.size(), 1);
        QCOMPARE(data->process({}).name, "threadwork");
        QVERIFY(data->process({}).command.ends_with("threadwork main:spin=400"));
        QVERIFY(hasNoteWith(*data, "started as oddities and went on as threadwork"));
        // The thread's clock has the work that it did under its first id, too.
        const Nanos clock = ownClocksIn(outcome.output).at(data->process({}).pid);
        VERIFY_NEAR(totalOf(*data, Role::Running), clock, clock / 20);
    }

    void listsEachThreadOfAChildOnce_data() { addUserRows(); }
    void listsEachThreadOfAChildOnce()
    {
        FETCH_FOLDER;
        // Polling often finds these threads before the switch records of their process's exec are read.
        const QString script = R"(for i in $(seq 10); do "$0" sleep=40 sleep=40; done)";
        const Outcome outcome = folder.record({"sh", "-c", script, folder.target("threadwork")});
        OPEN_RECORDING(outcome);
        std::set<int> tids;
        for (const Thread& thread : data->catalog().threads)
            QVERIFY(tids.insert(thread.tid).second);
        QCOMPARE_GT(tids.size(), 10U);
    }

    void seesOneProcessInAnotherPidNamespace()
    {
        if (run("unshare", {"--pid", "--fork", "--mount-proc", "true"}).status != 0)
            QSKIP("a PID namespace needs root");
        const UserFolder folder{User::Root};
        const Outcome outcome = folder.record(
            {"unshare", "--pid", "--fork", "--mount-proc", folder.target("threadwork"), "spin=300"});
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().processes.size(), 2);
        QCOMPARE(threadsNamed(*data, "threadwork").size(), 2);

        const Outcome blind =
            folder.run(QStringList{"unshare", "--pid", "--fork"} + folder.recordCommand({"-f", "true"}));
        QCOMPARE(blind.status, 125);
        QVERIFY2(blind.errors.contains("another PID namespace"), blind.errors);
    }

    void followsADaemon_data() { addUserRows(); }
    void followsADaemon()
    {
        FETCH_FOLDER;
        const Outcome outcome = folder.record(
            {"--follow", folder.target("oddities"), "daemon", folder.target("threadwork"), "main:spin=300"});
        OPEN_RECORDING(outcome);
        const ThreadId daemon = threadsNamed(*data, "threadwork").at(0);
        QVERIFY(data->thread(daemon).end);
        VERIFY_NEAR(totalOf(*data, Role::Running, daemon), 300 * Millisecond, 15 * Millisecond);
        VERIFY_NEAR(totalOf(*data, Role::TotalCpu), 300 * Millisecond, 30 * Millisecond);
    }

    void pollsAProgramThatLosesItsPerfEvents()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        // The kernel treats a program that its user may not read like one that is set-user-ID.
        QVERIFY(QFile::copy(targetProgram("threadwork"), folder.path("unreadable")));
        QVERIFY(QFile::setPermissions(folder.path("unreadable"), QFile::ExeOwner | QFile::ExeOther));
        const Outcome outcome = folder.record({folder.path("unreadable"), "main:spin=300", "spin=300"});
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().processes.size(), 1);
        QCOMPARE(data->catalog().threads.size(), 2);
        for (const auto& [tid, clock] : ownClocksIn(outcome.output))
            VERIFY_NEAR(totalOf(*data, Role::Running, threadWith(*data, tid)), clock, clock / 20);
    }

    void attachesToBusyThreadsAndLeavesThemRunning_data() { addUserRows(); }
    void attachesToBusyThreadsAndLeavesThemRunning()
    {
        FETCH_FOLDER;
        BackgroundProcess target;
        folder.start(target, {folder.target("threadwork"), "idle=3", "main:spin=600000"});
        QVERIFY(target.waitForReadyRead());
        QTRY_VERIFY_WITH_TIMEOUT(cpuTimeOf(target) > 200 * Millisecond, 60'000);
        const int pid = int(target.processId());

        const Nanos before = cpuTimeOf(target);
        const Outcome outcome = folder.record({"--pid", QString::number(pid), "--duration", "1s"});
        const Nanos used = cpuTimeOf(target) - before;
        OPEN_RECORDING(outcome);
        QVERIFY(!target.waitForFinished(0));
        QCOMPARE(QString::fromStdString(data->info().facts.at("level")), levelOf(user));
        QCOMPARE(data->info().attachedPid, pid);
        QVERIFY(!data->info().exitCode);
        QCOMPARE_GE(data->range().length(), Second);
        QCOMPARE(data->catalog().threads.size(), 4);

        // It never sleeps, and nothing from before the recording counts.
        const ThreadId busy = *threadWith(*data, pid);
        const Nanos running = totalOf(*data, Role::Running, busy);
        QCOMPARE_LE(running, used + 20 * Millisecond);
        QCOMPARE_GT(running + totalOf(*data, Role::Runnable, busy) + totalOf(*data, Role::CpuSteal),
                    data->range().length() * 9 / 10);
        VERIFY_NEAR(totalOf(*data, Role::TotalCpu), running, running / 20);
        QCOMPARE(totalOf(*data, Role::Running), running);
    }

    void attachesUntilTheTargetAndItsChildrenExit_data() { addUserRows(); }
    void attachesUntilTheTargetAndItsChildrenExit()
    {
        FETCH_FOLDER;
        BackgroundProcess target;
        folder.start(target,
                     {"sh", "-c", R"(echo ready; read go; "$0" spin=500 sleep=900 > /dev/null & sleep 0.3)",
                      folder.target("threadwork")});
        QVERIFY(target.waitForReadyRead());
        BackgroundProcess recorder;
        folder.start(recorder,
                     folder.recordCommand({"--follow", "--pid", QString::number(target.processId())}));
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(folder.session()), 60'000);
        target.write("go\n");
        QVERIFY(target.waitForFinished() && recorder.waitForFinished());
        OPEN_RECORDING((Outcome{recorder.exitCode(), {}, recorder.readAllStandardError()}));
        QCOMPARE(threadsNamed(*data, "threadwork").size(), 3);
        VERIFY_NEAR(totalOf(*data, Role::Running), 500 * Millisecond, 25 * Millisecond);
    }

    void fallsToPollingAtTheDescriptorLimit()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        BackgroundProcess target;
        folder.start(target, {folder.target("threadwork"), "idle=1000"});
        QVERIFY(target.waitForReadyRead());
        const QString limit = QString::number(300 + 2 * ::sysconf(_SC_NPROCESSORS_ONLN));
        const Outcome outcome =
            folder.run(QStringList{"prlimit", "--nofile=" + limit} +
                       folder.recordCommand({"-p", QString::number(target.processId()), "-d", "300ms"}));
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().threads.size(), 1001);
        std::size_t exactCount = 0;
        for (const ThreadId thread : threadsNamed(*data, "threadwork")) {
            QVERIFY(!data->tracksOf(thread).empty() && !data->thread(thread).end);
            exactCount += hasSpans(*data, thread) ? 1 : 0;
        }
        QVERIFY(exactCount > 0 && exactCount < 1000);
        QVERIFY(hasNoteWith(*data, "threads come from polling, because the limit on open files"));
    }

    void fitsItsRingsIntoTheLockedMemoryLimit()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome =
            folder.run(QStringList{"prlimit", "--memlock=0"} +
                       folder.recordCommand({folder.target("threadwork"), "main:spin=200"}));
        OPEN_RECORDING(outcome);
        // Other recordings by the same user may have used up what the kernel allows beside the limit.
        QVERIFY(data->info().facts.at("level") == "switches" || hasNoteWith(*data, "locked-memory"));
        VERIFY_NEAR(totalOf(*data, Role::Running), 200 * Millisecond, 10 * Millisecond);
    }

    void countsLostSwitches()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        // The target stops the recorder for as long as it takes to overflow a ring.
        const QString script =
            R"(sleep 0.1; kill -STOP $PPID; "$0" pin pingpong=700; kill -CONT $PPID; "$0" spin=300)";
        const Outcome outcome = folder.record({"sh", "-c", script, folder.target("threadwork")});
        OPEN_RECORDING(outcome);
        QVERIFY(!data->catalog().gaps.empty());
        QCOMPARE(data->catalog().gaps.front().source, Source::Switches);
        QCOMPARE_GT(reportRows(folder.session(), "summary").at(0)["lost_events"].toDouble(), 1000);
        QVERIFY(!outcome.errors.contains("no events lost"));

        Nanos sum = 0;
        for (const auto& [tid, clock] : ownClocksIn(outcome.output)) {
            sum += clock;
            // A thread whose exit was lost must not live on through the rest of the session.
            QVERIFY(data->lifetime(*threadWith(*data, tid)).length() < data->range().length());
        }
        VERIFY_NEAR(totalOf(*data, Role::TotalCpu), sum, sum / 20);
        const auto last = ownClocksIn(outcome.output.trimmed().split('\n').last());
        const auto [tid, clock] = *last.begin();
        VERIFY_NEAR(totalOf(*data, Role::Running, threadWith(*data, tid)), clock, clock / 20);
    }

    void namesTheWaker()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Root);
        const UserFolder folder{User::Root};
        const Outcome outcome = folder.record({folder.target("threadwork"), "pingpong=50"});
        OPEN_RECORDING(outcome);
        QCOMPARE(data->catalog().threads.size(), 3);
        const std::map<int, Nanos> clocks = ownClocksIn(outcome.output);
        const ThreadId one = *threadWith(*data, clocks.begin()->first);
        const ThreadId other = *threadWith(*data, clocks.rbegin()->first);
        QCOMPARE_GT(wakeUps(*data, one, other), 20);
        QCOMPARE_GT(wakeUps(*data, other, one), 20);
    }

    void doesNotBlameTheHostOfATimer()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Root);
        const UserFolder folder{User::Root};
        const Outcome outcome = folder.record({folder.target("oddities"), "timer"});
        OPEN_RECORDING(outcome);
        const ThreadId sleeper = threadsNamed(*data, "sleeper").at(0);
        QCOMPARE_GE(wakeUps(*data, sleeper, std::nullopt), 25);
        // It may really wake the sleeper as it starts, when both want the lock on the address space.
        QCOMPARE_LE(wakeUps(*data, sleeper, threadsNamed(*data, "bystander").at(0)), 2);
        QCOMPARE(data->catalog().threads.size(), 2);
    }

private:
    static std::int64_t wakeUps(const Snapshot& data, ThreadId thread, std::optional<ThreadId> waker)
    {
        std::int64_t count = 0;
        for (const TrackId track : data.tracksOf(thread)) {
            if (data.track(track).role == Role::Runnable && data.track(track).shape == Shape::Spans)
                count += std::ranges::count(eventsOf(data, track), waker ? Value(indexOf(*waker)) : NoValue,
                                            &Event::value);
        }
        return count;
    }
};

DWELL_TEST(RecordThreadsTest);
#include "RecordThreadsTest.moc"
