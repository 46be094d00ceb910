#include "collectors/proc/ProcFormats.h"
#include "collectors/perf/Tracepoint.h"
#include "collectors/proc/Machine.h"
#include "tests/support/FileTree.h"
#include "tests/support/Recordings.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

#include <unistd.h>

using namespace dwell;
using namespace dwell::test;
using namespace std::literals;

namespace {

const std::string StatFields = " S 7 42 42 0 -1 4194308 100 200 3 4 50 25 10 5 20 0 6 0 12345 999424 300 "
                               "18446744073709551615 1 1 0 0 0 0 0 0 0 0 0 0 17 9 0 0 0 0 0\n";

Nanos ticks(int count)
{
    return count * Second / ::sysconf(_SC_CLK_TCK);
}

} // namespace

// What the recorder makes of the kernel's files.
class ProcFormatsTest : public QObject {
    Q_OBJECT

private slots:
    void readsStatWhateverTheName()
    {
        for (const std::string name : {"plain", "a) b", ") R 1 2 3 (", "two\nlines", ""}) {
            const auto stat = parseStat(("42 (" + name).append(")").append(StatFields));
            QVERIFY(stat && stat->isExiting && !stat->isKernelThread && !stat->isZombie());
            QCOMPARE(stat->name, name);
            QCOMPARE(stat->parentPid, 7);
            QCOMPARE(stat->minorFaults, 100);
            QCOMPARE(stat->majorFaults, 3);
            QCOMPARE(stat->cpuTime, ticks(75));
            QCOMPARE(stat->childrenCpuTime, ticks(15));
            QCOMPARE(stat->threadCount, 6);
            QCOMPARE(stat->startSinceBoot, ticks(12345));
            QCOMPARE(stat->residentBytes, 300 * ::sysconf(_SC_PAGESIZE));
            QCOMPARE(stat->lastCpu, 9);
        }
    }

    void refusesWhatIsCutShort()
    {
        const std::string whole = "42 (name)" + StatFields;
        for (std::size_t length = 0; length < whole.find(" 17 9"); ++length)
            QVERIFY(!parseStat(whole.substr(0, length)));
        QVERIFY(!parseSchedStat("12 34"));
        QCOMPARE(parseSchedStat("12 34 5\n")->times, (SchedulerTimes{12, 34}));
    }

    void findsWholeKeysOnly()
    {
        const auto status = "Name:\tvoluntary_ctxt_switches: "
                            "1\nnonvoluntary_ctxt_switches:\t2\nvoluntary_ctxt_switches:\t3\n";
        QCOMPARE(findNumber(status, "voluntary_ctxt_switches"), 3);
        QVERIFY(!findNumber(status, "voluntary"));
    }

    void quotesCommandLines()
    {
        QCOMPARE(parseCommandLine("sh\0-c\0a b\0"sv), "sh -c 'a b'");
        QCOMPARE(parseCommandLine("nginx: worker process\0\0\0\0"sv), "nginx: worker process");
    }

    void readsTracepointFormats()
    {
        const Tracepoint waking{"name: sched_waking\nID: 358\nformat:\n"
                                "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
                                "\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"};
        QCOMPARE(waking.id(), 358U);
        QCOMPARE(waking.offsetOf("pid", 4), 24U);
        QVERIFY(!waking.offsetOf("pid", 8) && !waking.offsetOf("prio", 4));
    }

    void takesTheLeastCpuQuota()
    {
        const FileTree root;
        root.write("proc/1/cgroup", "0::/a/b\n");
        root.write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
        QVERIFY(!readCpuQuota(1, root.path()));
        root.write("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
        root.write("sys/fs/cgroup/cpu.max", "400000 100000\n");
        QCOMPARE(readCpuQuota(1, root.path()), 1.5);

        root.write("proc/2/cgroup", "5:cpuset:/a\n4:cpu,cpuacct:/job\n");
        root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
        root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "25000\n");
        root.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
        QCOMPARE(readCpuQuota(2, root.path()), 0.25);
    }

    void describesABoardAndItsLoad()
    {
        const FileTree root;
        root.write("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd03\n");
        root.write("proc/stat",
                   "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 1 1 1 1 1 1 1 0 0\ncpu4 0 0 0 0 0 0 0 0 0 0\nintr 5\n");

        SessionFixture session;
        MachineCollector machine{session.builder(), root.path()};
        machine.inspect(::getpid());
        machine.start(0);
        root.write("proc/stat",
                   "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 2 1 1 41 10 1 1 21 0 0\ncpu4 0 0 0 100 0 0 0 0 0 0\n");
        machine.finish(Second);

        const SnapshotPtr data = session.finish(Second);
        // The ticks caught CPU 0 at work only once.
        QCOMPARE(totalOf(*data, Role::CpuBusy), Second - ticks(40 + 9 + 20));
        QCOMPARE(totalOf(*data, Role::CpuSteal), ticks(20));
        QCOMPARE(data->track(data->tracksWith(Role::CpuBusy).at(1)).cpu, 4);
        QCOMPARE(data->info().facts.at("cpu_model"), "ARM, implementer 0x41, part 0xd03");
    }

    void leavesOutWhatIsUnknown()
    {
        const FileTree root;
        SessionFixture session;
        MachineCollector{session.builder(), root.path()}.inspect(::getpid());
        const SessionInfo& info = session.builder().info();
        QVERIFY(!info.facts.contains("cpu_model"));
        QVERIFY(info.notes.empty());
    }
};

DWELL_TEST(ProcFormatsTest);
#include "ProcFormatsTest.moc"
