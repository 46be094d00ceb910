#include "collectors/control/ProcessControl.h"
#include "tests/support/Errors.h"
#include "tests/support/Recordings.h"
#include "tests/support/Sanitizers.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QJsonDocument>
#include <QTest>

#include <csignal>

using namespace dwell::test;

namespace {

// The values of the keys, which are separated by spaces, as a JSON array.
QByteArray pick(const QJsonValue& object, const QString& keys)
{
    QJsonArray values;
    for (const QString& key : keys.split(' '))
        values << (object[key].isUndefined() ? "missing" : object[key]);
    return QJsonDocument{values}.toJson(QJsonDocument::Compact);
}

QByteArray pickEach(const QJsonValue& rows, const QString& keys, const QString& member = {})
{
    QByteArray text;
    for (const QJsonValue row : rows.toArray())
        text += pick(member.isEmpty() ? row : row[member], keys);
    return text;
}

// What the target `subscriber` printed after this label.
QList<QJsonValue> reportsOf(const QByteArray& output, const QByteArray& label)
{
    QList<QJsonValue> reports;
    for (const QByteArray& line : output.split('\n')) {
        if (line.startsWith(label + ' '))
            reports << QJsonDocument::fromJson(line.mid(label.size())).object();
    }
    return reports;
}

qint64 totalOf(const QList<QJsonValue>& reports, const QString& node, const QString& member,
               const QString& key)
{
    qint64 total = 0;
    for (const QJsonValue& report : reports) {
        for (const QJsonValue row : report[node]["objs"].toArray())
            total += row[member][key].toInteger();
    }
    return total;
}

QString writeConfig(const UserFolder& folder, const QByteArray& nodes)
{
    QFile file{folder.path("native.cfg")};
    file.open(QFile::WriteOnly);
    file.write(R"cfg([DEFAULT] "StreamingInterval: 7" [/DEFAULT] [GROUP] "Group: Given" [/GROUP]
        [FILTER] "Filter: F, Item: (any)" [/FILTER] [BUCKET] "Bucket: B, Bounds: [0, 40), Scale: 10" [/BUCKET] [NODE])cfg" +
               QByteArray{nodes}.replace("Node:", "Group: Given, Filter: F, Node:") + "[/NODE]");
    file.setPermissions(file.permissions() | QFile::ReadOther);
    return file.fileName();
}

// `subscriber obey`.
class Obeyer {
public:
    explicit Obeyer(const UserFolder& folder)
    {
        folder.start(m_process, {folder.target("subscriber"), "obey"});
    }

    int pid() const { return int(m_process.processId()); }
    QJsonValue lastReport() const
    {
        return reportsOf(m_output.left(m_output.lastIndexOf("done\n")), "obeying").last();
    }

    void order(const char* letter)
    {
        const qsizetype before = m_output.count("done\n");
        m_process.write(letter);
        while (m_output.count("done\n") == before && m_process.waitForReadyRead(Patience))
            m_output += m_process.readAll();
    }

private:
    BackgroundProcess m_process;
    QByteArray m_output;
};

} // namespace

class AirTest : public QObject {
    Q_OBJECT

private slots:
    void recordsTheWorkedExamples()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({"--", folder.target("consumer-air")}).status, 0);
        const auto table = [&](const char* name, const char* node, const char* keys) {
            return pickEach(reportRows(folder.session(), name, {"--zone", node}), keys);
        };
        QCOMPARE(table("metrics", "Balance", "index sum plus_sum minus_sum plus_count minus_count"),
                 "[7,-1,6,7,2,1][9,0,0,0,1,0][11,2,2,0,1,0]");
        QCOMPARE(table("metrics", "Disk", "type item group count sum"),
                 R"(["throughput","read","Storage",3,5120])");
        QCOMPARE(table("buckets", "Disk", "min count"), "[512,2][4096,1]");
        QCOMPARE(table("metrics", "Depth", "count mean max"), "[3,3,6]");
        QCOMPARE(table("metrics", "Busy", "type sum share_percent"), R"(["usage",30,75]["usage",10,25])");
        QCOMPARE(table("metrics", "Linear", "mean min max"), "[8,-21,40]");
        QCOMPARE(table("buckets", "Linear", "last count"), "[-21,1][-1,2][19,2][39,1][null,1]");
        QCOMPARE(table("buckets", "Across", "last count"), "[-9,1][-3,2][-1,1][0,1][2,2][8,1][26,1][null,1]");
        QCOMPARE(table("buckets", "Negative", "last count"), "[-16,1][-8,2][-4,1][-2,1][null,1]");
        QCOMPARE(table("metrics", "Packets", "item sum"), R"(["P_3",3]["P_4",4]["P_5",5]["P_6",6])");
        QCOMPARE(table("metrics", "AIRLOG", "index count"), "[8,1]");
        QCOMPARE(table("metrics", "Early", "count"), "[502]");
        QCOMPARE(table("buckets", "größe/io", "last count"), "[-21,0][-1,0][19,0][39,1][null,0]");
        QCOMPARE(
            table("requests", "Trip", "step index count unmatched"),
            R"([null,0,8,0]["queued~issued",0,8,0]["issued~done",0,8,0][null,1,4,0]["queued~issued",1,4,0])"
            R"(["issued~done",1,4,0][null,2,1,1]["queued~issued",2,0,2])");
        const QJsonArray rows = reportRows(folder.session(), "metrics");
        QVERIFY(!pickEach(rows, "node").contains("Removed") && !pickEach(rows, "node").contains("Stopped"));
        QVERIFY(std::abs(rowWhere(rows, "node", "Thinned")["count"].toInteger() - 1000) < 200);
        QCOMPARE(openSession(folder.session())->info().facts.at("period"), "99000ms");
    }

    void reportsTheWorkedExamplesToSubscribers()
    {
        const Outcome outcome = run(targetProgram("consumer-air"), {"pretend"});
        QCOMPARE(outcome.status, 0);
        const QJsonValue report = QJsonDocument::fromJson(outcome.output).object();
        QCOMPARE(report["interval"], 99);
        const auto period = [&](const char* node, const char* keys) {
            return pickEach(report[node]["objs"], keys, "period");
        };
        QCOMPARE(period("Balance", "count count_plus count_minus num_req_plus num_req_minus negative"),
                 "[-1,6,7,2,1,1][0,0,0,1,0,0][2,2,0,1,0,0]");
        QCOMPARE(period("Disk", "count"), R"([[{"512":2},{"4096":1}]])");
        const double seconds = report["Disk"]["duration_ns"].toDouble() / 1e9;
        QCOMPARE(report["Disk"]["objs"][0]["period"]["iops"].toDouble(), 3 / seconds);
        QCOMPARE(report["Disk"]["objs"][0]["cumulation"]["bw"].toDouble(), 5120 / seconds);
        QCOMPARE(period("Depth", "num_req qd_avg qd_max"), "[3,3,6]");
        QCOMPARE(period("Busy", "usage"), "[30][10]");
        QCOMPARE(period("Linear", "minimum_value maximum_value average_value"), "[-21,40,8]");

        QByteArray histograms;
        for (const char* node : {"Linear", "Across", "Negative"})
            histograms +=
                period(node, "underflow_count buckets overflow_count") +
                pickEach(report[node]["objs"], "bucket_type bucket_scale bucket_size bucket_lower_bound "
                                               "bucket_upper_bound bucket_zero_index");
        QCOMPARE(histograms,
                 R"([1,[2,2,1],1]["linear",20,3,-20,39,0][1,[2,1,1,2,1,1],1]["exponential",3,6,-8,26,2])"
                 R"([1,[2,1,1],1]["exponential",2,3,-15,-2,4])");

        const QJsonValue trips = report["Trip"]["objs"];
        QCOMPARE(pick(trips[0], "target_id target_name filter"), R"([0,"","queued~issued"])");
        QCOMPARE(pick(trips[0]["period"], "sample_cnt mean min low_qt median up_qt max"),
                 "[8,85,10,20,40,60,400]");
        QCOMPARE(trips[0]["period"]["stddev"].toDouble(), std::sqrt(174'000 / 8.0 - 85 * 85));
        QCOMPARE(pick(trips[2]["cumulation"], "median max"), "[10,1000]");
        QCOMPARE(pick(trips[4]["period"], "sample_cnt unmatched median"), "[0,2,null]");
        QCOMPARE(pickEach(report["Trip"]["requests"], "sample_cnt unmatched", "period"), "[8,0][4,0][1,1]");

        QCOMPARE(period("Early", "count"), "[501]");
        QCOMPARE(pick(report["Removed"], "node_id type build objs"), R"([9,"count",false,[]])");
        QCOMPARE(pick(report["Stopped"], "build run objs"), "[true,false,[]]");
        DWELL_CONTAINS(outcome.errors, "walked 7=-1\nwalked 9=0\nwalked 11=2\n");
        DWELL_CONTAINS(outcome.errors, R"(plain {"timestamp":)");
    }

    void subscribersCountExactly_data()
    {
        QTest::addColumn<bool>("isRecorded");
        QTest::newRow("alone") << false;
        QTest::newRow("beside a recorder") << true;
    }

    void subscribersCountExactly()
    {
        QFETCH(bool, isRecorded);
        const UserFolder folder{User::PerfRefused};
        const QString target = folder.target("subscriber");
        const Outcome outcome =
            isRecorded ? folder.record({"--", target, "crowd"}) : folder.run({target, "crowd"});
        QCOMPARE(outcome.status, 0);
        const auto last = reportsOf(outcome.output, "first-last");
        const auto all = reportsOf(outcome.output, "first") + last;
        QVERIFY(last.size() == 1 && all.size() > 1);
        QCOMPARE(totalOf(all, "calls", "period", "count"), 50'110);
        QCOMPARE(totalOf(last, "calls", "cumulation", "count"), 50'110);
        QCOMPARE(totalOf(reportsOf(outcome.output, "second-last"), "calls", "period", "count"), 1100);
        QCOMPARE(totalOf(all, "read", "period", "sample_cnt"), 50'000);
        QCOMPARE(pickEach(last[0]["read"]["requests"], "sample_cnt unmatched", "cumulation"), "[50000,1]");
        QCOMPARE(last[0].toObject().keys(), (QStringList{"calls", "interval", "read", "sizes", "timestamp"}));

        const QJsonArray threads = last[0]["sizes"]["objs"].toArray();
        QCOMPARE(threads.size(), 100);
        QCOMPARE(threads[0]["target_name"], R"(brief "\xff")");
        QCOMPARE(pick(threads[0]["cumulation"], "num_req minimum_value average_value"), "[500,-100,149.5]");
        QCOMPARE(pick(threads[0]["cumulation"]["buckets"][0], "-103"), "[1]");
        DWELL_CONTAINS(outcome.output, R"("index":18446744073709551615,)");
        if (!isRecorded)
            return;
        QCOMPARE(pickEach(reportRows(folder.session(), "metrics", {"--zone", "calls"}), "sum"),
                 "[50000][11111]");
        QCOMPARE(pickEach(reportRows(folder.session(), "metrics", {"--zone", "unwanted"}), "sum"), "[50000]");
        QCOMPARE(pickEach(reportRows(folder.session(), "requests"), "count"), "[50000][50000]");
    }

    void subscriptionsEndWhenAskedAndStayOutOfChildren()
    {
        if (IsSanitized && !HasSanitizersThread)
            QSKIP("GCC 12's AddressSanitizer can hang the child of a fork that had threads");
        const Outcome outcome = run(targetProgram("subscriber"), {"leave"});
        QCOMPARE(outcome.status, 0);
        QCOMPARE(outcome.output.count('\n'), 3);
        QCOMPARE(reportsOf(outcome.output, "once").size(), 1);
        QCOMPARE(totalOf(reportsOf(outcome.output, "child-last"), "calls", "period", "count"), 10);
        QCOMPARE(totalOf(reportsOf(outcome.output, "parent-last"), "calls", "period", "count"), 1);
    }

    void countsWhatSubscriptionsHaveNoRoomFor()
    {
        const QJsonValue report =
            reportsOf(run(targetProgram("subscriber"), {"flood"}).output, "flood-last").value(0);
        QCOMPARE(pickEach(report["read"]["requests"], "sample_cnt unmatched", "period"), "[1,1199999]");
        const QJsonValue sizes = report["sizes"]["objs"][0]["period"];
        QVERIFY(sizes["other_sizes"].toInteger() > 0);
        QCOMPARE(sizes["count"].toArray().size() + sizes["other_sizes"].toInteger(), 1'200'000);
    }

    void configuresALaunchedProgram()
    {
        const UserFolder folder{User::PerfRefused};
        const QString config = writeConfig(folder, R"("Node: Linear, Type: Histogram, Bucket: B"
            "Node: Stopped, Type: Count" "Node: Disk, Type: Performance, Run: Off"
            "Node: Thinned, Type: Queue, SamplingRatio: 10")");
        QCOMPARE(folder.record({"--config", config, "--", folder.target("consumer-air")}).status, 0);
        const QJsonArray rows = reportRows(folder.session(), "metrics");
        QCOMPARE(pick(rowWhere(rows, "node", "Linear"), "group underflow overflow"), R"(["Given",3,1])");
        QCOMPARE(rowWhere(rows, "node", "Stopped")["count"], 2);
        QVERIFY(!pickEach(rows, "node").contains("Disk"));
        QVERIFY(std::abs(rowWhere(rows, "node", "Thinned")["count"].toInteger() - 10'000) < 1000);
        QCOMPARE(openSession(folder.session())->info().facts.at("period"), "7000ms");

        const Outcome refused =
            folder.record({"-f", "--config", writeConfig(folder, R"("Node: N")"), "--", "true"});
        QCOMPARE(refused.status, 125);
        DWELL_CONTAINS(refused.errors, "native.cfg:2:119: the entry lacks the key Type");
        QCOMPARE(reportRows(folder.session(), "metrics").size(), rows.size());
    }

    void configuresAnAttachedProcessUntilItLeaves()
    {
        const UserFolder folder{User::PerfRefused};
        Obeyer target{folder};
        const auto recordOneRound = [&](const QStringList& options) {
            BackgroundProcess recorder;
            folder.start(recorder, folder.recordCommand(
                                       options + QStringList{"-f", "--pid", QString::number(target.pid())}));
            recorder.setReadChannel(QProcess::StandardError);
            recorder.waitForReadyRead(Patience);
            target.order("c");
            target.order("r");
            ::kill(pid_t(recorder.processId()), SIGINT);
            recorder.waitForFinished(Patience);
            return pickEach(reportRows(folder.session(), "metrics"), "node count group overflow");
        };
        target.order("s");
        target.order("c");
        const QString config = writeConfig(
            folder, R"("Node: calls, Type: Count, Run: Off" "Node: sizes, Type: Histogram, Bucket: B")");
        QCOMPARE(recordOneRound({"--config", config}), R"(["sizes",1,"Given",0])");
        QCOMPARE(pick(target.lastReport()["calls"], "run objs"), "[false,[]]");
        QCOMPARE(recordOneRound({}), R"(["calls",1,null,null]["sizes",1,null,null])");
        QCOMPARE(totalOf({target.lastReport()}, "calls", "cumulation", "count"), 2);
    }

    void subscribersFollowLiveControl()
    {
        const UserFolder folder{User::PerfRefused};
        Obeyer target{folder};
        target.order("s");
        dwell::ProcessControl control{target.pid()};
        const dwell::ControlTarget node{dwell::ControlTarget::Node, "calls"};
        const auto totalAfterOneCall = [&] {
            target.order("c");
            target.order("r");
            return totalOf({target.lastReport()}, "calls", "cumulation", "count");
        };
        QCOMPARE(totalAfterOneCall(), 1);
        control.setOn({}, false);
        target.order("c");
        control.setOn({}, true);
        QCOMPARE(totalAfterOneCall(), 2);
        control.reset(node);
        target.order("r");
        QCOMPARE(totalAfterOneCall(), 1);
    }
};

DWELL_TEST(AirTest);
#include "AirTest.moc"
