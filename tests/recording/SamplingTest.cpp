#include "collectors/sampling/BlockedThread.h"
#include "collectors/sampling/SampleEvents.h"
#include "tests/recording/StackTotals.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

#include <cmath>
#include <csignal>

using namespace dwell;
using namespace dwell::test;

namespace {

// The lines "function nanoseconds", added up.
std::map<std::string, Nanos> measuredIn(const QByteArray& output)
{
    std::map<std::string, Nanos> times;
    for (const QByteArray& line : output.trimmed().split('\n'))
        times[line.split(' ').first().toStdString()] += line.split(' ').last().toLongLong();
    return times;
}

// The first function whose time is further from what the target measured than sampling explains, or nothing.
QByteArray disagreement(const StackTotals& totals, const QByteArray& output, Nanos period)
{
    for (const auto& [function, truth] : measuredIn(output)) {
        // A tenth is for the time that a hypervisor steals, which only some clocks count.
        const double allowed = 3 * std::sqrt(double(truth) * double(period)) + double(truth) / 10;
        const auto error = double(totals.of(function) - truth);
        if (truth == 0 || error > allowed || error < -allowed - double(totals.lost * period))
            return QByteArray::fromStdString(function + " has " + std::to_string(totals.of(function)) +
                                             " ns of " + std::to_string(truth));
    }
    return {};
}

Nanos periodOf(User user)
{
    timespec tick{};
    ::clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return user == User::PerfRefused ? tick.tv_nsec : Millisecond;
}

QByteArray buildLibrary(const UserFolder& folder, const QString& name)
{
    return compile(folder, name, "BURNER(" + name.toUtf8() + ")", {"gcc", "-shared", "-fPIC"});
}

} // namespace

#define VERIFY_AGREEMENT(totals, outcome, user)                                                              \
    do {                                                                                                     \
        QVERIFY2((outcome).status == 0, (outcome).errors);                                                   \
        QCOMPARE(disagreement(totals, (outcome).output, periodOf(user)), "");                                \
    } while (false)

class SamplingTest : public QObject {
    Q_OBJECT

    static StackTotals samplesIn(const UserFolder& folder)
    {
        return {*openSession(folder.session()), Role::Samples};
    }

private slots:
    void reportsAKnownSplit_data() { addUserRows(); }
    void reportsAKnownSplit()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const Outcome outcome = folder.record({folder.target("sampled"), "split=250", "masked=250"});
        const SnapshotPtr data = openSession(folder.session());
        const StackTotals totals{*data, Role::Samples};
        VERIFY_AGREEMENT(totals, outcome, user);
        QCOMPARE(flawOf(*data), "");
        QCOMPARE_LE(totals.of("truncated"), totals.total / 50);
        QCOMPARE(totals.bySource.begin()->first,
                 user == User::PerfRefused ? Source::Timers : Source::Sampler);
        QVERIFY(outcome.errors.contains(user == User::PerfRefused ? "stacks from CPU timers"
                                                                  : "stacks from perf events"));
        QVERIFY(sourceNamed(*data, "Call stacks")
                    .detail.starts_with(user == User::PerfRefused ? "CPU timers" : "perf events"));
    }

    void seesTheKernelAsRoot()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Root);
        const UserFolder folder{User::Root};
        QCOMPARE(folder.record({folder.target("sampled"), "flood=15000"}).status, 0);
        const StackTotals totals = samplesIn(folder);
        QCOMPARE_GT(totals.of("a kernel frame"), totals.total / 2);
        QCOMPARE_GT(totals.of("main"), totals.total / 2);
    }

    void leavesOutKernelFramesThatMeanNothing()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Root);
        const UserFolder folder{User::Root};
        const QString script = "sleep 0.05; for i in $(seq 200); do /bin/true; done";
        QCOMPARE(folder.record({"--rate", "4000", "sh", "-c", script}).status, 0);
        double asleep = 0;
        for (const auto& value : reportRows(folder.session(), "waits")) {
            const QJsonObject row = value.toObject();
            const QString function = row["function"].toString();
            QVERIFY2(!function.contains("schedule") || row["self_ns"] == 0, qPrintable(function));
            asleep += function.contains("nanosleep") ? row["self_ns"].toDouble() : 0;
        }
        QCOMPARE_GT(asleep, 40 * Millisecond);

        int inExec = 0;
        for (const auto& row : reportRows(folder.session(), "stacks")) {
            const QString stack = row.toObject()["stack"].toString();
            inExec += int(stack.contains("load_elf_binary"));
            QVERIFY2(!stack.contains("load_elf_binary") || !stack.contains("[unknown]"), qPrintable(stack));
        }
        QCOMPARE_GT(inExec, 0);
    }

    void followsTheOptions()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome = folder.record({"--rate", "200", folder.target("sampled"), "split=200"});
        const StackTotals totals = samplesIn(folder);
        QCOMPARE(disagreement(totals, outcome.output, 5 * Millisecond), "");
        QCOMPARE_LT(totals.count, 80);

        QVERIFY(folder.record({"-f", "--no-stacks", folder.target("sampled"), "split=20", "naps=20"})
                    .errors.contains("no stacks)"));
        const SnapshotPtr data = openSession(folder.session());
        QVERIFY(data->tracksWith(Role::Samples).empty() && data->tracksWith(Role::Waits).empty());
        QCOMPARE(sourceNamed(*data, "Call stacks").detail, "left out by --no-stacks");

        for (const QStringList& wrong : {QStringList{"--rate", "0", "true"},
                                         {"--rate", "1000000", "true"},
                                         {"--rate", "5", "--no-stacks", "true"},
                                         {"--sampler", "timers", "--pid", "1"}})
            QCOMPARE(folder.record(QStringList{"-f"} + wrong).status, 125);
    }

    void namesCodeBeforeAndAfterAnExecOrAReload_data() { addUserRows(); }
    void namesCodeBeforeAndAfterAnExecOrAReload()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        // Without PIE both programs have their code at one address, as the two libraries will.
        for (const QByteArray name : {"early", "later"}) {
            const QByteArray source = "#include <stdio.h>\n#include <unistd.h>\nBURNER(" + name +
                                      ") int main(int, char** words) { printf(\"" + name + " %lld\\n\", " +
                                      name + "(60)); fflush(stdout); return execv(words[1], words + 1); }";
            QCOMPARE(compile(folder, name, source, {"gcc", "-no-pie"}), "");
        }
        QCOMPARE(buildLibrary(folder, "one") + buildLibrary(folder, "two"), "");
        const Outcome outcome =
            folder.record({"./early", "./later", folder.target("sampled"), "library=./one", "library=./two",
                           "library=./two", "library=./one"});
        const StackTotals totals = samplesIn(folder);
        VERIFY_AGREEMENT(totals, outcome, user);
        QCOMPARE(totals.byThread.size(), 1U);
    }

    void samplesInAnotherPidNamespace_data() { addUserRows(); }
    void samplesInAnotherPidNamespace()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const QStringList unshare{"unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"};
        if (folder.run(unshare + QStringList{"true"}).status != 0)
            QSKIP("this user cannot make namespaces");
        const Outcome outcome = folder.record(unshare + QStringList{folder.target("sampled"), "split=300"});
        const SnapshotPtr data = openSession(folder.session());
        VERIFY_AGREEMENT((StackTotals{*data, Role::Samples}), outcome, user);
        QCOMPARE(threadsNamed(*data, "sampled").size(), 1U);
    }

    void samplesAParallelBuild_data() { addUserRows(); }
    void samplesAParallelBuild()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const QString rules = "--eval=all: $(shell seq 100)\n%: ; @true; " + folder.target("sampled") +
                              " split=$(if $(filter %0 %5,$@),20,0)";
        const Outcome outcome = folder.record({"make", "-j2", "-f/dev/null", "-r", rules, "all"});
        QVERIFY2(outcome.status == 0, outcome.errors);
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(flawOf(*data), "");
        QVERIFY(user == User::PerfRefused || data->catalog().processes.size() > 200);
        // Each process loses what it did after its last sample.
        const StackTotals totals{*data, Role::Samples};
        QCOMPARE_GT(totals.of("sixty") + totals.lost * periodOf(user),
                    measuredIn(outcome.output)["sixty"] / 2);
        QCOMPARE_LT(totals.of("sixty"), measuredIn(outcome.output)["sixty"] * 3 / 2);
        for (const auto& [thread, weight] : totals.byThread)
            QVERIFY(!data->thread(thread).name().empty() && data->thread(thread).end);
    }

    void attachesAndSamplesEachThreadOnce_data() { addUserRows(); }
    void attachesAndSamplesEachThreadOnce()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        BackgroundProcess target;
        folder.start(target, {folder.target("sampled"), "relay"});
        QVERIFY(target.waitForReadyRead(Patience));
        const Outcome outcome =
            folder.record({"--pid", QString::number(target.processId()), "--duration", "500ms"});
        QVERIFY2(outcome.status == 0, outcome.errors);
        const SnapshotPtr data = openSession(folder.session());
        const StackTotals totals{*data, Role::Samples};
        if (sourceNamed(*data, "Stacks of waiting threads").availability != Availability::Missing)
            QCOMPARE_GT(StackTotals(*data, Role::Waits).of("runLeg"), 290 * data->range().length());
        if (user == User::PerfRefused) {
            QVERIFY2(outcome.errors.contains("no call stacks: a seccomp filter") &&
                         outcome.errors.contains("--cap-add PERFMON"),
                     outcome.errors);
            QCOMPARE(totals.count, 0);
            return;
        }
        QCOMPARE_GT(totals.of("ten"), 0);
        for (const auto& [thread, weight] : totals.byThread) {
            Nanos onCpu = 0;
            for (const TrackId track : data->tracksOf(thread))
                onCpu += data->track(track).role == Role::Running && data->track(track).shape == Shape::Spans
                             ? data->lane(data->lanesOf(track).front()).total.busy
                             : 0;
            QCOMPARE_LE(weight, onCpu + 5 * Millisecond / 2);
        }
    }

    void makesDoWithinLimits_data()
    {
        QTest::addColumn<QString>("limit");
        QTest::addColumn<QString>("note");
        QTest::newRow("locked memory") << "--memlock=0" << "the locked-memory limit";
        QTest::newRow("descriptors") << "--nofile=48" << "the limit on open files";
    }
    void makesDoWithinLimits()
    {
        QFETCH(QString, limit);
        QFETCH(QString, note);
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome = folder.run(QStringList{"prlimit", limit} +
                                           folder.recordCommand({folder.target("sampled"), "split=300"}));
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(disagreement({*data, Role::Samples}, outcome.output, 8 * Millisecond), "");
        QVERIFY(std::ranges::any_of(data->info().notes, [&](const std::string& text) {
            return text.starts_with("Call stacks") && text.find(note.toStdString()) != std::string::npos;
        }));
    }

    void keepsStacksWholeBeforeTheRate()
    {
        constexpr std::size_t KiB = 1024;
        const auto plan = [](std::size_t ring, std::optional<int> rate) {
            const SamplePlan made = planSamples(ring * KiB, rate);
            return QList{made.rate, int(made.copyBytes / KiB)};
        };
        QCOMPARE(plan(1024, {}), (QList{997, 32}));
        QCOMPARE(plan(512, {}), (QList{498, 32}));
        QCOMPARE(plan(128, {}), (QList{124, 16}));
        QCOMPARE(plan(512, 1000), (QList{1000, 16}));
        QCOMPARE(plan(128, 20'000), (QList{20'000, 16}));
    }

    void countsSamplesLostUntilTheEnd()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome =
            folder.record({"--rate", "2000", folder.target("sampled"), "stop", "split=400", "resume"});
        const StackTotals totals = samplesIn(folder);
        QCOMPARE_GT(totals.lost, 0);
        QCOMPARE_GT(totals.count + totals.lost, 700);
        QCOMPARE_LT(totals.count + totals.lost, 1200);
        QVERIFY(!outcome.errors.contains("no events lost"));
    }

    void neverUsesMappingsWithAHole()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        QCOMPARE(buildLibrary(folder, "one") + buildLibrary(folder, "two"), "");
        // The second library takes the place of the first while the ring for mappings is full.
        const Outcome outcome =
            folder.record({"taskset", "-c", QString::number(::sched_getcpu()), folder.target("sampled"),
                           "library=./one", "stop", "flood=5000", "library=./two", "resume", "split=300"});
        const SnapshotPtr data = openSession(folder.session());
        const StackTotals totals{*data, Role::Samples};
        VERIFY_AGREEMENT(totals, outcome, User::Ordinary);
        QVERIFY(hasNoteWith(*data, "mapped faster") && totals.lost > 0 && totals.of("ten") > 0);
    }

    void givesWaitsToTheirStacks_data() { addUserRows(); }
    void givesWaitsToTheirStacks()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const Outcome outcome = folder.record({folder.target("sampled"), "naps=1000"});
        const SnapshotPtr data = openSession(folder.session());
        if (const SourceStatus status = sourceNamed(*data, "Stacks of waiting threads");
            status.availability == Availability::Missing)
            QSKIP(status.detail.c_str());
        StackTotals totals{*data, Role::Waits};
        QCOMPARE(totals.bySource[Source::Sampler] > totals.total / 2, user == User::Root);
        QCOMPARE_LE(totals.total, data->range().length());
        // Only root sees where a wait for a CPU begins.
        const Nanos queued = user == User::Ordinary ? totalOf(*data, Role::Runnable) : 0;
        for (const auto& [function, truth] : measuredIn(outcome.output)) {
            const Nanos allowed = user == User::Root ? truth / 10 : truth / 3;
            QCOMPARE_GT(totals.of(function), truth - allowed);
            QCOMPARE_LT(totals.of(function), truth + allowed + queued);
        }
    }

    void showsAHangWhileItLasts_data() { addUserRows(); }
    void showsAHangWhileItLasts()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        BackgroundProcess recorder;
        folder.start(recorder,
                     folder.recordCommand({"--duration", "100s", folder.target("sampled"), "hang"}));
        QVERIFY(recorder.waitForReadyRead(Patience));
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(folder.session()), Patience);
        const auto hung = [&] { return StackTotals{*openSession(folder.session()), Role::Waits}; };
        const bool isSeenLive =
            QTest::qWaitFor([&] { return hung().of("hang") > 300 * Millisecond; }, Patience);
        ::kill(pid_t(recorder.processId()), SIGTERM);
        QVERIFY(recorder.waitForFinished(Patience) && isSeenLive);
        QCOMPARE_GT(hung().of("hang"), 300 * Millisecond);
        // A thread that does not run is not read again.
        QCOMPARE_LT(hung().count, 15);
    }

    void pollsWaitsInAStormOfSwitches()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Root);
        const UserFolder folder{User::Root};
        QCOMPARE(folder.record({folder.target("threadwork"), "pin", "pingpong=300"}).status, 0);
        const SnapshotPtr data = openSession(folder.session());
        const StackTotals waits{*data, Role::Waits};
        const std::int64_t switches = totalOf(*data, Role::VoluntarySwitches);
        if (switches < 20'000 * data->range().length() / Second)
            QSKIP("the machine is too busy for a storm");
        QVERIFY(hasNoteWith(*data, "were polled"));
        QCOMPARE_LT(waits.count, switches / 3);
    }

    void readsWhereABlockedThreadIs()
    {
        const auto inCall =
            parseSyscall("230 0x0 0x0 0x7ffe1 0x7ffe2 0x0 0x0 0x7ffd93a1c2d8 0x7f31c8ed1503\n");
        QCOMPARE(inCall->values[rolesOf(OwnArchitecture).sp], 0x7ffd93a1c2d8U);
        QCOMPARE(inCall->values[rolesOf(OwnArchitecture).pc], 0x7f31c8ed1503U);
        QCOMPARE(rolesOf(parseSyscall("-1 0xffc1a2b0 0x8049123\n")->architecture).wordSize, 4U);
        for (const char* text : {"running\n", "", "-1 0x0 0x0\n", "0x12"})
            QVERIFY(!parseSyscall(text));
    }
};

DWELL_TEST(SamplingTest);
#include "SamplingTest.moc"
