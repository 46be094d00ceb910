#include "core/lanes/LaneQueries.h"
#include "core/model/Blame.h"
#include "core/model/Stacks.h"
#include "core/operators/blame/LockBlame.h"
#include "tests/support/Errors.h"
#include "tests/support/Recordings.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QFile>
#include <QStandardPaths>
#include <QTest>

using namespace dwell;
using namespace dwell::test;

namespace {

// Between the target's readings of the clock and ours of the cycle counter.
constexpr Nanos ClockError = 20 * Microsecond;

QList<QStringList> linesOf(const Outcome& outcome)
{
    QList<QStringList> lines;
    for (const QString& line : QString{outcome.output}.split('\n', Qt::SkipEmptyParts))
        lines << line.split(';');
    return lines;
}

// Empty if it is not installed.
QString libraryNamed(const QString& name)
{
    const QString path = QString{run("gcc", {"-print-file-name=" + name}).output}.trimmed();
    return path == name ? "" : path;
}

Nanos figureOf(const QJsonArray& rows, const QString& key, const QString& name, const QString& column)
{
    return rowWhere(rows, key, name)[column].toInteger(-1);
}

Nanos lostEventsOf(const UserFolder& folder)
{
    return reportRows(folder.session(), "summary").first()["lost_events"].toInteger(-1);
}

// The functions on the stacks of all releases of the lock with this name.
QStringList releasersOf(const Snapshot& data, const QString& lock)
{
    QStringList functions;
    const StackTable& table = *data.stacks();
    for (const TrackId track : data.tracksWith(Role::LockReleases)) {
        const LaneId lane = data.lanesOf(track).front();
        scan(data, lane, overlapping(data, lane, {-Forever, Forever}), [&](const Slice& slice) {
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                if (nameOfLock(data, *data.track(track).process, slice.events.value(index)) !=
                    lock.toStdString())
                    continue;
                for (auto stack = StackId(slice.events.field(LockStackField, index)); stack != StackId::Empty;
                     stack = table[stack].caller)
                    functions << QString::fromStdString(
                        table[table[table[stack].site].frames.front().function].name);
            }
        });
    }
    return functions;
}

// Against the lines that reportDuel printed.
void checkDuels(const UserFolder& folder, const Outcome& outcome, qsizetype count, bool areAllNamed = true)
{
    QVERIFY2(outcome.status == 0, outcome.errors);
    QCOMPARE(linesOf(outcome).size(), count);
    const SnapshotPtr data = openSession(folder.session());
    const QJsonArray locks = reportRows(folder.session(), "contention");
    const QJsonArray holders = reportRows(folder.session(), "locks");
    for (const QStringList& line : linesOf(outcome)) {
        const QJsonObject lock =
            areAllNamed ? rowWhere(locks, "lock", line[0]) : rowWhere(locks, "function", line[2]);
        QCOMPARE(lock["kind"].toString(), line[1]);
        QCOMPARE(lock["count"].toInt(), 1);
        QCOMPARE(lock["unfinished"].toInt(), 0);
        QVERIFY(!lock["holders"].isNull() && lock["holders"] != lock["waiters"]);
        const Nanos waited = lock["wait_ns"].toInteger();
        QCOMPARE_GE(waited, line[3].toLongLong() - ClockError);
        QCOMPARE_LE(waited, line[4].toLongLong() + ClockError);

        const QStringList releasers = releasersOf(*data, lock["lock"].toString());
        QVERIFY2(releasers.count(line[2]) == 1 && !releasers.contains("(truncated)"),
                 qPrintable(line[2] + ": " + releasers.join(" < ")));
        QVERIFY2(releasers.first() == line[2] || releasers.first().endsWith("callChecked"),
                 qPrintable(releasers.first()));
        QCOMPARE_GE(figureOf(holders, "function", line[2], "wait_ns"), waited * 9 / 10);
    }
    QCOMPARE(lostEventsOf(folder), 0);
}

std::vector<Event> spansOf(const Snapshot& data, Role role, int tid)
{
    for (const TrackId track : data.tracksWith(role)) {
        if (data.thread(*data.track(track).thread).tid == tid)
            return eventsOf(data, track);
    }
    return {};
}

bool isIdleAt(const Snapshot& data, int tid, Nanos time)
{
    return std::ranges::any_of(spansOf(data, Role::Idle, tid),
                               [&](const Event& span) { return span.range().contains(time); });
}

bool compile(const QString& source, const QString& library, const QStringList& options = {})
{
    QFile file{library + ".c"};
    return file.open(QFile::WriteOnly) && file.write(source.toUtf8()) > 0 && file.flush() &&
           run("gcc", QStringList{"-O2", "-shared", "-fPIC", "-o", library, file.fileName()} + options)
                   .status == 0;
}

} // namespace

class WrappersTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_programs{"/tmp/dwell-test-XXXXXX"};

    // The arguments with which to record `parallel` on a runtime, or none if that is not installed.
    QStringList onRuntime(const UserFolder& folder, const QString& runtime, const QString& policy = "passive")
    {
        const QStringList start{"-e", "OMP_NUM_THREADS=2", "-e", "OMP_WAIT_POLICY=" + policy};
        if (runtime == "libgomp")
            return start + QStringList{"--", folder.target("parallel")};
        if (libraryNamed("libomp.so.5").isEmpty())
            return {};
        if (runtime == "GCC on libomp")
            return start +
                   QStringList{"-e", "LD_LIBRARY_PATH=" + m_programs.path(), "--", folder.target("parallel")};
        const QString program = m_programs.filePath("parallel");
        if (!QFile::exists(program) && !QStandardPaths::findExecutable("clang").isEmpty()) {
            run("clang",
                {"-O2", "-fopenmp", "-o", program, QString{DWELL_SOURCE_DIR} + "/tests/targets/parallel.c"});
            QFile::setPermissions(program, Open);
        }
        return QFile::exists(program) ? start + QStringList{"--", program} : QStringList{};
    }

#define RECORD_ON_RUNTIME(...)                                                                               \
    QFETCH(QString, runtime);                                                                                \
    const QStringList start = onRuntime(folder, runtime);                                                    \
    if (start.isEmpty())                                                                                     \
        QSKIP("not installed");                                                                              \
    const Outcome outcome = folder.record(start + QStringList{__VA_ARGS__});                                 \
    QVERIFY2(outcome.status == 0, outcome.errors)

    static constexpr QFile::Permissions Open{0x7755};
    static constexpr std::array Runtimes{"libgomp", "GCC on libomp", "clang"};

    static void addRuntimeRows()
    {
        QTest::addColumn<QString>("runtime");
        for (const char* runtime : Runtimes)
            QTest::newRow(runtime) << runtime;
    }

private slots:
    void initTestCase()
    {
        QFile::setPermissions(m_programs.path(), Open);
        QFile::link(libraryNamed("libomp.so.5"), m_programs.filePath("libgomp.so.1"));
    }

    void chargesEachKindOfLockToItsHolder_data() { addUserRows(); }
    void chargesEachKindOfLockToItsHolder()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        // A sample could find the loader binding an unlock, when a tail call has taken the holder off the
        // stack.
        checkDuels(folder, folder.record({"-e", "LD_BIND_NOW=1", "--", folder.target("contender"), "kinds"}),
                   14);
    }

    void changesNothing_data()
    {
        QTest::addColumn<QString>("allocator");
        for (const char* library : {"libc.so.6", "libjemalloc.so.2"})
            QTest::newRow(library) << libraryNamed(library);
    }
    void changesNothing()
    {
        QFETCH(QString, allocator);
        if (allocator.isEmpty())
            QSKIP("not installed");
        const UserFolder folder{User::Ordinary};
        const QStringList command =
            QStringList{"env"} +
            QStringList(allocator.endsWith("libc.so.6") ? 0 : 1, "LD_PRELOAD=" + allocator) +
            QStringList{folder.target("contender"), "manners"};
        const Outcome plain = folder.run(command);
        const Outcome recorded = folder.record(QStringList{"-q", "--"} + command);
        QCOMPARE(plain.status, 0);
        QCOMPARE(recorded.status, 0);
        QVERIFY2(recorded.output + recorded.errors == plain.output,
                 recorded.output + recorded.errors + "instead of\n" + plain.output);

        // The parent and its child both gave up on this one, and a refusal is no wait.
        QSet<int> processes;
        for (const QJsonValue row : reportRows(folder.session(), "contention")) {
            QVERIFY(row["lock"] != "written" && row["lock"] != "recursive");
            if (row["lock"] == "timed")
                processes << row["pid"].toInt();
        }
        QCOMPARE(processes.size(), 2);
    }

    void showsADeadlockWithItsHolders_data() { addUserRows(); }
    void showsADeadlockWithItsHolders()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        QCOMPARE(folder.record({"--no-stacks", "--", folder.target("contender"), "deadlock"}).status, 137);
        const QJsonArray locks = reportRows(folder.session(), "contention");
        for (const auto& [name, holder, waiter] :
             {std::tuple{"plain", "left", "right"}, {"timed", "right", "left"}}) {
            const QJsonObject lock = rowWhere(locks, "lock", name);
            QCOMPARE(lock["unfinished"].toInt(), 1);
            DWELL_CONTAINS(lock["holders"].toString(), holder);
            DWELL_CONTAINS(lock["waiters"].toString(), waiter);
        }
    }

    void mergesAStormOfWaits()
    {
        constexpr int Count = 500'000;
        const UserFolder folder{User::Ordinary};
        const Outcome outcome =
            folder.record({"--", folder.target("contender"), "storm", QString::number(Count)});
        const Nanos around = outcome.output.trimmed().toLongLong();
        const QJsonObject lock = rowWhere(reportRows(folder.session(), "contention"), "lock", "plain");
        QCOMPARE_LE(lock["wait_ns"].toInteger(), around);
        // Those of the last half millisecond of waiting may be missing, and each takes over 10 ns.
        QCOMPARE_LE(lock["count"].toInt(), Count);
        QCOMPARE_GE(lock["count"].toInt(), Count - 50'000);
        QCOMPARE(lostEventsOf(folder), 0);
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE_LE(std::ssize(eventsOf(*data, data->tracksWith(Role::LockWaits).front())),
                    2 * 4096 + around / (60 * Microsecond));
    }

    void saysWhyItWatchedNoLocks()
    {
        const UserFolder folder{User::Ordinary};
        QCOMPARE(folder.record({"--no-preload", "--", "grep", "-c", "dwell-agent", "/proc/self/maps"}).output,
                 "0\n");
        DWELL_CONTAINS(runDwell({"report", folder.session(), "locks"}).output, "--no-preload");
        QCOMPARE(folder.record({"-f", "--", "grep", "-q", "dwell-agent", "/proc/self/maps"}).status, 0);
        DWELL_CONTAINS(runDwell({"report", folder.session(), "locks"}).output, "No thread had to wait");
        QCOMPARE(folder.record({"-f", "--", "/sbin/ldconfig", "--version"}).status, 0);
        QVERIFY(hasNoteWith(*openSession(folder.session()),
                            "not watched in ldconfig, because it is statically linked"));
        DWELL_CONTAINS(runDwell({"doctor"}).output, "Locks and OpenMP");
    }

    void chargesOpenMpLocks_data() { addRuntimeRows(); }
    void chargesOpenMpLocks()
    {
        const UserFolder folder{User::Ordinary};
        QFETCH(QString, runtime);
        const QStringList start = onRuntime(folder, runtime);
        if (start.isEmpty())
            QSKIP("not installed");
        // The holders sleep. A chance sample of an unlock, after a tail call, would rightly lack them.
        const Outcome outcome = folder.record(QStringList{"--rate", "1"} + start + QStringList{"locks"});
        // libomp keeps the locks of critical sections on the heap.
        checkDuels(folder, outcome, 4, runtime == "libgomp");
    }

    void knowsWhoWorksInEveryConstruct_data() { addRuntimeRows(); }
    void knowsWhoWorksInEveryConstruct()
    {
        const UserFolder folder{User::Ordinary};
        RECORD_ON_RUNTIME("forms");
        QList<QStringList> steps = linesOf(outcome);
        QCOMPARE(steps.takeLast(), QStringList{"23"});
        const SnapshotPtr data = openSession(folder.session());
        for (int number = 0; const QStringList& step : steps) {
            const Nanos time = step[2].toLongLong() + ClockError;
            const QByteArray where = "step " + QByteArray::number(++number);
            QVERIFY2(!isIdleAt(*data, step[0].toInt(), time), where);
            QVERIFY2(isIdleAt(*data, step[1].toInt(), time), where);
        }
        QCOMPARE(data->tracksWith(Role::Idle).size(), 3);
        for (const OpenSpan& span : data->catalog().openSpans)
            QVERIFY(data->track(span.track).role != Role::Regions);
    }

    void keepsEveryFineRegionOnce_data() { addRuntimeRows(); }
    void keepsEveryFineRegionOnce()
    {
        const UserFolder folder{User::PerfRefused};
        RECORD_ON_RUNTIME("fine", "5000");
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(data->tracksWith(Role::Regions).size(), 2);
        for (const TrackId track : data->tracksWith(Role::Regions)) {
            const std::vector<Event> regions = eventsOf(*data, track);
            QCOMPARE(regions.size(), 5000);
            QCOMPARE(data->name(regions.back().name), "parallel in runFine");
        }
        QCOMPARE(lostEventsOf(folder), 0);
    }

    void blamesTheSerialFunction_data()
    {
        QTest::addColumn<QString>("runtime");
        QTest::addColumn<QString>("mode");
        QTest::addColumn<QString>("policy");
        QTest::addColumn<User>("user");
        for (const char* runtime : Runtimes) {
            QTest::addRow("%s, tasks", runtime) << runtime << "tasks" << "passive" << User::Ordinary;
            for (const char* policy : {"active", "passive"}) {
                QTest::addRow("%s, %s, perf", runtime, policy)
                    << runtime << "serial" << policy << User::Ordinary;
                QTest::addRow("%s, %s, timers", runtime, policy)
                    << runtime << "serial" << policy << User::PerfRefused;
            }
        }
    }
    void blamesTheSerialFunction()
    {
        QFETCH(QString, runtime);
        QFETCH(QString, mode);
        QFETCH(QString, policy);
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const QStringList start = onRuntime(folder, runtime, policy);
        if (start.isEmpty())
            QSKIP("not installed");
        // libgomp hardly spins once threads outnumber CPUs.
        const Outcome outcome = folder.record(start + QStringList{mode, policy == "active" ? "2" : "3"});
        const QJsonObject first = reportRows(folder.session(), "idle").first().toObject();
        QCOMPARE(first["function"].toString(), mode == "tasks" ? "slowTask" : "prepare");
        const double truth = outcome.output.trimmed().toDouble();
        QCOMPARE_LT(std::abs(first["idle_ns"].toDouble() - truth), truth / 10);
    }

    // As Python's wheels do, each library brings a libgomp of its own. In the wrong one every thread would be
    // the first.
    void callsEachLibrarysOwnRuntime()
    {
        const UserFolder folder{User::Root};
        QFile original{libraryNamed("libgomp.so.1")};
        QFile renamed{folder.path("libwheel.so.1")};
        QVERIFY(original.open(QFile::ReadOnly) && renamed.open(QFile::WriteOnly));
        renamed.write(original.readAll().replace("libgomp.so.1", "libgomq.so.1"));
        renamed.close();
        QVERIFY(QFile::link(renamed.fileName(), folder.path("libgomq.so.1")));
        const QString source = R"(
            #include <omp.h>
            int sum;
            int run(void)
            {
                sum = 0;
            #pragma omp parallel num_threads(3)
                {
            #pragma omp barrier
            #pragma omp critical
                    sum += 1 << omp_get_thread_num();
                }
                return sum;
            })";
        const QStringList libraries{folder.path("plain.so"), folder.path("wheel.so"),
                                    folder.path("plain.so")};
        QVERIFY(compile(source, libraries[0], {"-fopenmp"}));
        QVERIFY(compile(source, libraries[1],
                        {"-fopenmp", "-Wl,--as-needed", renamed.fileName(), "-Wl,-rpath,$ORIGIN"}));
        for (const QString binding : {"LD_BIND_NOW=", "LD_BIND_NOW=1"}) {
            const Outcome outcome = folder.record(
                QStringList{"-f", "-e", binding, "--", folder.target("contender"), "load"} + libraries);
            QVERIFY2(outcome.output.count(": 7,") == 3, outcome.output + outcome.errors);
            QCOMPARE(openSession(folder.session())->tracksWith(Role::Idle).size(), 5);
        }
    }

    void yieldsToAnotherTool()
    {
        const UserFolder folder{User::Root};
        const QStringList start = onRuntime(folder, "GCC on libomp");
        if (start.isEmpty())
            QSKIP("not installed");
        const QString tool = folder.path("tool.so");
        QVERIFY(compile(R"(
            int puts(const char*);
            static int initialize(void) { return puts("own tool"); }
            static void finalize(void) {}
            static void* result[3] = {initialize, finalize};
            void* ompt_start_tool(void) { return result; })",
                        tool));
        for (const QString variable : {"OMP_TOOL_LIBRARIES=", "LD_PRELOAD="}) {
            const Outcome outcome =
                folder.record(QStringList{"-f", "-e", variable + tool} + start + QStringList{"fine", "3"});
            QCOMPARE(outcome.output.count("own tool"), 1);
            QVERIFY(openSession(folder.session())->tracksWith(Role::Regions).empty());
        }
    }
};

DWELL_TEST(WrappersTest);
#include "WrappersTest.moc"
