#include "collectors/probe/src/cpu_figures.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QDir>
#include <QJsonDocument>
#include <QTest>

#include <sched.h>

using namespace dwell::test;

namespace {

// Each interval is its milliseconds, and those of CPU time. The last one ends with the stop.
dwell_cpu_summary summaryOf(int cores, const std::vector<dwell_cpu_reading>& intervals)
{
    constexpr std::int64_t Millisecond = 1'000'000;
    dwell_cpu_summary summary{.interval_ns = 100 * Millisecond, .cores = cores};
    dwell_cpu_reading reading{5000, 700};
    dwell_cpu_ledger ledger = dwell_open_ledger(reading);
    for (const dwell_cpu_reading& interval : intervals) {
        reading = {reading.time + interval.time * Millisecond, reading.cpu + interval.cpu * Millisecond};
        if (&interval != &intervals.back())
            dwell_add_reading(&ledger, reading);
    }
    dwell_close_ledger(ledger, reading, &summary);
    return summary;
}

void write(const QTemporaryDir& root, const QString& path, const QByteArray& text)
{
    QFile file{root.filePath(path)};
    QVERIFY(QDir{}.mkpath(QFileInfo{file}.path()) && file.open(QIODevice::WriteOnly));
    file.write(text);
}

} // namespace

class TimersTest : public QObject {
    Q_OBJECT

private slots:
    // Quantiles are min, d1, q1, median, q3 and d9, by nearest rank.
    void givesTheFiguresWithoutARecorder()
    {
        const Outcome outcome = run(targetProgram("timed"), {"examples"});
        QCOMPARE(outcome.status, 0);
        const QString five =
            "n 5 sum 160 squares 6600 mean 32.000 deviation 17.205 max 60 quantiles 10 10 20 30 40 60";
        const QStringList expected{
            "off: n 0 sum 0 squares 0 mean 0.000 deviation 0.000 max 0",
            "twelve: n 12 sum 240 squares 10590 mean 20.000 deviation 21.966 max 90 quantiles 7 8 9 12 15 30",
            "merged: " + five,
            "five: " + five,
            "copy: " + five,
            "with task: n 3 sum 105 squares 5225 mean 35.000",
            "max 60 quantiles 5 5 5 40 60 60",
            "twice: n 1 sum 20 squares 400 mean 20.000 deviation 0.000 max 20",
            "gated: n 2 sum 120 squares 7400 mean 60.000",
            "duplex: n 2 sum 55 ",
            "small: n 4 sum 118 squares 10110 mean 29.500 deviation 40.709 max 100 quantiles 5 5 5 6 7 100",
            "reset: n 0 sum 0 squares 0 mean 0.000 deviation 0.000 max 0 many:",
            "mean 10000.500 deviation 5773.503 max 20000 quantiles 1 2000 5000 10000 15000 18000",
            "steady: deviation 0.001000",
            "row; 20.000 us; 90.000 us; 21.966 us; 12; 7.000 us; 8.000 us; 9.000 us; 12.000 us; 15.000 us;",
            "30.000 us; share; 0.160 ms; 66.67 %; 32.000 us; 53.33 %; 5; cut: 9",
            "root 20.00 us (12 trials) Statistics std=21.97,",
            "min=7.00, q1=9.00, median=12.00, q3=15.00, max=90.00 us",
            "|__ child 32.00 us (5 trials) (0.160 total [ms])",
            "table 12 0.240 20.000 21.966 90.000 7.000 12.000 30.000 90.000 90.000",
            "frame,slot,duration_us,late 7,0,10.000,0 7,1,11.000,0 7,2,30.000,0 7,3,31.000,1 7,4,50.000,1",
            "probe: count 5, mean 26.400 us, max 50.000 us, late 2 (over 30 us), 4 over 10 us, 3 over 20 us,",
            "2 over 30 us, 1 over 40 us, histogram 1 1 1 1 1"};
        for (const QString& part : expected)
            QVERIFY2(QString{outcome.output.simplified()}.contains(part), qPrintable(part));
    }

    void losesNothingToAReportingThread()
    {
        QCOMPARE(run(targetProgram("timed"), {"meanwhile"}).output, "200000 200000\n");
    }

    void makesAZoneOfEachMeasurement()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::Ordinary);
        const UserFolder folder{User::Ordinary};
        QCOMPARE(folder.record({"--", folder.target("timed"), "zones"}).status, 0);
        const auto countsWith = [&](const QStringList& options) {
            QStringList lines;
            for (const QJsonValue row : reportRows(folder.session(), "zones", options))
                lines << QString{"%1 %2+%3"}
                             .arg(row["name"].toString())
                             .arg(row["count"].toInt())
                             .arg(row["unfinished"].toInt());
            lines.sort();
            return lines.join(", ");
        };
        QCOMPARE(countsWith({}),
                 "across 100+0, crossed 200+0, endless 0+1, first 100+0, gated 25+0, nameless 100+0, "
                 "outer 100+0, second 100+0, task 300+0, twice 100+0, uplink 10+0, zone 100+0");
        QCOMPARE(countsWith({"--tag", "DL"}), "gated 25+0, nameless 25+0, zone 25+0");
        QCOMPARE(countsWith({"--tag", "UL"}), "uplink 10+0");

        const QJsonArray rows = reportRows(folder.session(), "zones");
        qint64 selfTimes = 0;
        for (const char* name : {"outer", "gated", "zone", "nameless"})
            selfTimes += rowWhere(rows, "name", name)["self_ns"].toInteger();
        QCOMPARE(selfTimes, rowWhere(rows, "name", "outer")["total_ns"].toInteger());
    }

    void worksOutCpuUsage()
    {
        dwell_cpu_summary summary = summaryOf(4, {{100, 50}, {100, 300}, {100, 100}, {100, 0}});
        QCOMPARE(summary.peak_percent, 75);
        QCOMPARE(summary.average_percent, 28.125);
        QCOMPARE(summary.peak_cores, 3);
        QCOMPARE(summary.average_cores, 1.125);
        QCOMPARE(summary.min_percent, 0);
        QCOMPARE(summaryOf(4, {{100, 50}, {100, 300}, {100, 100}}).min_percent, 12.5);

        summary = summaryOf(2, {{100, 200}, {300, 0}});
        QCOMPARE(summary.peak_percent, 100);
        QCOMPARE(summary.average_percent, 25);

        // A short last interval joins the one before it, if there is one.
        summary = summaryOf(2, {{100, 0}, {100, 35}, {10, 20}});
        QCOMPARE(summary.peak_cores, 0.5);
        QCOMPARE(summary.cpu_ns, 55'000'000);
        QCOMPARE(summaryOf(2, {{10, 5}}).peak_percent, 25);
    }

    void readsFrequenciesAndQuotas()
    {
        const QTemporaryDir root;
        const QByteArray path = root.path().toLocal8Bit();
        dwell_cpu_summary summary{.min_mhz = -1, .max_mhz = -1};
        dwell_read_frequencies(path, &summary);
        QCOMPARE(summary.max_mhz, -1);
        QCOMPARE(dwell_limit_by_quota(path, 8), 8);

        const QString policy = "sys/devices/system/cpu/cpufreq/policy";
        write(root, policy + "0/scaling_cur_freq", "1190400\n");
        write(root, policy + "0/scaling_governor", "schedutil\n");
        dwell_read_frequencies(path, &summary);
        QCOMPARE(summary.max_mhz, 1190);
        QCOMPARE(summary.governor, "schedutil");
        write(root, policy + "4/scaling_cur_freq", "2400000\n");
        write(root, policy + "4/scaling_governor", "performance\n");
        dwell_read_frequencies(path, &summary);
        QCOMPARE(summary.min_mhz, 1190);
        QCOMPARE(summary.max_mhz, 2400);
        QCOMPARE(summary.governor, "mixed");

        write(root, "proc/self/cgroup", "0::/a/b\n");
        write(root, "sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
        write(root, "sys/fs/cgroup/a/cpu.max", "250000 100000\n");
        QCOMPARE(dwell_limit_by_quota(path, 8), 2.5);
        write(root, "proc/self/cgroup", "3:cpu,cpuacct:/c\n");
        write(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
        write(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
        QCOMPARE(dwell_limit_by_quota(path, 8), 0.5);
    }

    // The program burns 30 ms of CPU time, and reads the clocks around the summary itself.
    void summarizesItsOwnProcess()
    {
        const Outcome outcome =
            run("taskset", {"-c", QString::number(::sched_getcpu()), targetProgram("timed"), "summary"});
        const QJsonObject figures = QJsonDocument::fromJson(outcome.output).object();
        const auto ascend = [&](std::initializer_list<const char*> keys) {
            return std::ranges::is_sorted(keys, {}, [&](const char* key) { return figures[key].toDouble(); });
        };
        QVERIFY2(figures["cpu"].toDouble() > 29e6 && figures["early"].toDouble() > 29e6, outcome.output);
        QVERIFY2(ascend({"early", "elapsed", "wall"}) && ascend({"cpu", "process"}) &&
                     ascend({"min", "average", "peak"}) && ascend({"again", "againWall"}),
                 outcome.output);
        QCOMPARE(figures["interval"], 10'000'000);
        QVERIFY(figures["allowed"].toDouble() <= 1);
        DWELL_CONTAINS(outcome.errors, "cores, over 3600000 ms");
    }
};

DWELL_TEST(TimersTest);
#include "TimersTest.moc"
