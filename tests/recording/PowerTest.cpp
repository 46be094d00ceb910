#include "collectors/power/PowerCollector.h"
#include "collectors/power/PowerStatus.h"
#include "core/analyses/power/FrequencyTables.h"
#include "tests/support/Errors.h"
#include "tests/support/FileTree.h"
#include "tests/support/Recordings.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TableText.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <fcntl.h>
#include <sys/stat.h>

using namespace dwell;
using namespace dwell::test;

namespace {

const QString Little = "devices/system/cpu/cpufreq/policy0/";
const QString Big = "devices/system/cpu/cpufreq/policy1/";

// The sysfs of a board with the domains 0,3 and 1-2.
struct BoardTree : FileTree {
    BoardTree()
    {
        write("devices/system/cpu/present", "0-3\n");
        write("devices/system/cpu/online", "0,1,2,3\n");
        for (const QString& policy : {Little, Big}) {
            write(policy + "related_cpus", policy == Little ? "0 3 \n" : "1 2 \n");
            write(policy + "scaling_driver", "cpufreq-dt\n");
            write(policy + "scaling_governor", "ondemand\n");
            write(policy + "scaling_cur_freq", policy == Little ? "508800\n" : "2199873\n");
            write(policy + "scaling_min_freq", "508800\n");
            write(policy + "scaling_max_freq", "2400000\n");
        }
        write(Little + "stats/time_in_state", "508800 100\n708800 100\n");
        write("devices/system/cpu/cpufreq/policy4/related_cpus", "");
        write("devices/system/cpu/cpu0/cpuidle/state0/name", "first\n");
        write("class/devfreq/gpu/cur_freq", "5000000000\n");
        write("class/thermal/thermal_zone0/type", "soc\n");
        write("class/thermal/thermal_zone0/temp", "45500\n");
        for (const QString folder : {"class/thermal/cooling_device0/", "class/thermal/cooling_device1/"}) {
            write(folder + "type", "Processor\n");
            write(folder + "cur_state", "0\n");
        }
    }
};

struct Live : SessionFixture {
    Live(const FileTree& tree, bool mayTrace) : collector{builder(), tree.path()}
    {
        collector.prepare(mayTrace);
        collector.start(builder().info().range.begin = monotonicNow());
    }

    QString now(AnalysisFunction* analysis, std::initializer_list<std::string_view> keys)
    {
        collector.prepareCommit(monotonicNow());
        return textOf(analysis(*commit(monotonicNow()), {}, {}), keys);
    }

    SnapshotPtr end()
    {
        const Nanos time = monotonicNow();
        collector.finish(time);
        return finish(time);
    }

    PowerCollector collector;
};

} // namespace

class PowerTest : public QObject {
    Q_OBJECT

private slots:
    void pollsABoard()
    {
        const BoardTree tree;
        Live live{tree, false};
        QTRY_VERIFY_WITH_TIMEOUT(live.now(thermalTable, {"name", "max_celsius"}) == "soc 45.5", Patience);
        tree.write(Little + "scaling_cur_freq", "708800\n");
        tree.write(Little + "stats/time_in_state", "508800 100\n708800 107\n");
        tree.write(Big + "scaling_max_freq", "1400000\n");
        tree.write(Big + "scaling_governor", "ondemanD\n");
        tree.write("devices/system/cpu/online", "0,1,2,2\n");
        tree.write("class/thermal/cooling_device1/cur_state", "2\n");
        QTRY_COMPARE_WITH_TIMEOUT(live.now(transitionsTable, {"cpu", "khz", "count"}),
                                  "0 708800 1; 3 708800 1", Patience);
        QTRY_COMPARE_WITH_TIMEOUT(live.now(limitsTable, {"cpus", "max_khz"}),
                                  "0,3 2400000; 1,2 2400000; 1,2 1400000", Patience);
        QTRY_COMPARE_WITH_TIMEOUT(live.now(governorsTable, {"governor"}), "ondemand; ondemand; ondemanD",
                                  Patience);
        QTRY_COMPARE_WITH_TIMEOUT(live.now(hotplugTable, {"cpu"}), "3", Patience);
        QTRY_COMPARE_WITH_TIMEOUT(live.now(thermalTable, {"name", "max_state"}), "soc -; Processor 1 2",
                                  Patience);

        const SnapshotPtr data = live.end();
        QVERIFY((domainsOf(data->info()) == FrequencyDomains{{{0, 3}, {1, 2}}, DomainOrigin::Machine}));
        QCOMPARE(totalOf(*data, Role::FrequencyTime), 70 * Millisecond);
        QCOMPARE(textOf(devfreqTable(*data, {}, {}), {"name", "hz", "percent"}), "gpu 5000000000 100");
        DWELL_CONTAINS(
            textOf(frequencyTable(*data, {}, {}), {"cpus", "avg_khz", "unknown_ns", "active_ns", "source"}),
            "1,2 2200000 0 - polling (estimate)");
        QCOMPARE(data->info().facts.at("governor"), "ondemand");
        QCOMPARE(data->info().facts.at("cpu_mhz"), "508");
        QVERIFY(hasNoteWith(*data, "governor was ondemand"));
        QVERIFY(data->info().sources.at(0).availability == Availability::Limited);
    }

    void aReadThatHangsDelaysNothingElse()
    {
        const BoardTree tree;
        const std::string sensor = tree.path() + "/class/thermal/thermal_zone0/temp";
        QVERIFY(::unlink(sensor.c_str()) == 0 && ::mkfifo(sensor.c_str(), 0600) == 0);
        Live live{tree, false};
        tree.write(Little + "scaling_cur_freq", "708800\n");
        const bool wasSeen =
            QTest::qWaitFor([&] { return live.now(transitionsTable, {"cpu"}) == "0; 3"; }, Patience);
        const FileDescriptor release{::open(sensor.c_str(), O_RDWR | O_CLOEXEC)};
        QVERIFY(live.end()->tracksWith(Role::Temperature).empty());
        QVERIFY(wasSeen);
    }

    void pollsWhereTheTracepointIsSilent()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Root);
        if (!findPowerFiles("/sys").policies.empty() || PowerTracepoints::tryOpening() != 0)
            QSKIP("this needs a cpu_frequency tracepoint that never fires");
        const BoardTree tree;
        Live live{tree, true};
        tree.write(Little + "scaling_cur_freq", "708800\n");
        QTRY_VERIFY_WITH_TIMEOUT(live.now(frequencyChangesTable, {"cpu", "khz", "origin"})
                                     .startsWith("0 508800 reading; 0 708800 poll;"),
                                 Patience);
        const SnapshotPtr data = live.end();
        DWELL_CONTAINS(textOf(frequencyTable(*data, {}, {}), {"cpus", "source"}),
                       "0,3 polling (estimate); 1,2 kernel events");
        QCOMPARE(data->tracksWith(Role::IdleState).size(), onlineCpus().size());
    }

    void recordsNothingWithoutCpufreq()
    {
        const FileTree tree;
        const SnapshotPtr data = Live{tree, true}.end();
        QVERIFY(data->catalog().tracks.empty() && data->info().facts.empty());
        QVERIFY(checkFrequency(tree.path()).availability == Availability::Missing);
        DWELL_CONTAINS(notesOf(residencyTable(*data, {}, {})), "This machine does not report CPU frequency");
    }

    void onlyTheExampleGetsSyntheticData_data() { addUserRows(); }
    void onlyTheExampleGetsSyntheticData()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const QString example =
            folder.program(QFileInfo{dwellProgram()}.dir().filePath("../libexec/dwell/dwell-example"));
        const auto record = [&](const QString& sysfs, const QStringList& command) {
            QFile::remove(folder.session());
            folder.run(QStringList{"env", "DWELL_SYSFS=" + sysfs} +
                       folder.recordCommand(QStringList{"--no-stacks", "--"} + command));
            return openSession(folder.session());
        };
        QVERIFY(record("/nonexistent", {"true"})->tracksWith(Role::Frequency).empty());

        const BoardTree tree;
        QVERIFY(::chmod(tree.path().c_str(), 0755) == 0);
        const SnapshotPtr real = record(QString::fromStdString(tree.path()), {"true"});
        QVERIFY(real->tracksWith(Role::Frequency).size() == 4 && !hasSyntheticFrequencies(real->info()));
        const Table madeUp = residencyTable(*record("/nonexistent", {example, "30"}), {}, {});
        QVERIFY(!madeUp.rows.empty());
        DWELL_CONTAINS(notesOf(madeUp), "synthetic");
    }
};

DWELL_TEST(PowerTest);
#include "PowerTest.moc"
