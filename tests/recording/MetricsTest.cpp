#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QTest>

using namespace dwell::test;

namespace {

QList<qint64> columnOf(const QJsonArray& rows, const QString& column)
{
    QList<qint64> numbers;
    for (const QJsonValue row : rows)
        numbers << row[column].toInteger(-999);
    return numbers;
}

QList<qint64> figuresOf(const QJsonObject& row, const QStringList& columns)
{
    QList<qint64> numbers;
    for (const QString& column : columns)
        numbers << row[column].toInteger(-999);
    return numbers;
}

} // namespace

class MetricsTest : public QObject {
    Q_OBJECT

private slots:
    void givesEachTypeItsFigures()
    {
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({"--", folder.target("metered"), "examples"}).status, 0);
        const QJsonArray rows = reportRows(folder.session(), "metrics");
        QCOMPARE(rows.size(), 7);
        QCOMPARE(figuresOf(rowWhere(rows, "node", "balance"),
                           {"count", "sum", "plus_sum", "minus_sum", "plus_count", "minus_count"}),
                 (QList<qint64>{3, -1, 6, 7, 2, 1}));
        DWELL_CONTAINS(runDwell({"report", folder.session(), "metrics", "--format", "csv"}).output,
                       "balance,count,steps,18446744073709551615,3,-1,");
        QCOMPARE(figuresOf(rowWhere(rows, "node", "queue"), {"count", "max"}), (QList<qint64>{4, 16}));
        QCOMPARE(rowWhere(rows, "node", "queue")["mean"], 7.5);
        QCOMPARE(rowWhere(rows, "item", "work")["share_percent"], 75);

        const QJsonObject disk = rowWhere(rows, "node", "disk");
        const double seconds =
            reportRows(folder.session(), "summary").first()["duration_ns"].toDouble() / 1e9;
        QCOMPARE(disk["per_second"].toDouble(), 12 / seconds);
        QCOMPARE(disk["sum_per_second"].toDouble(), (1024 + 1024 * (4096 - 4)) / seconds);
        const QJsonArray sizes = reportRows(folder.session(), "buckets", {"--zone", "disk"});
        QCOMPARE(sizes.size(), 11);
        QCOMPARE(figuresOf(sizes.first().toObject(), {"min", "max", "count"}), (QList<qint64>{512, 512, 2}));

        const QJsonObject linear = rowWhere(rows, "node", "linear");
        QCOMPARE(figuresOf(linear, {"underflow", "overflow", "min", "max", "mean"}),
                 (QList<qint64>{1, 1, -21, 40, 8}));
        QCOMPARE(linear["group"], "shapes");
        QCOMPARE(columnOf(reportRows(folder.session(), "buckets", {"--zone", "linear"}), "count"),
                 (QList<qint64>{1, 2, 2, 1, 1}));
        QCOMPARE(columnOf(reportRows(folder.session(), "buckets", {"--zone", "narrow"}), "count"),
                 (QList<qint64>{1, 1, 3, 1}));
    }

    void isExactFromTheFirstCallToTheLast_data()
    {
        QTest::addColumn<int>("indexes");
        QTest::newRow("a few indexes") << 10;
        QTest::newRow("more indexes than cells") << 50'000;
    }

    void isExactFromTheFirstCallToTheLast()
    {
        QFETCH(int, indexes);
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({"--", folder.target("metered"), "crowd", QString::number(indexes)}).status,
                 0);
        const QJsonArray rows = reportRows(folder.session(), "metrics", {"--zone", "calls"});
        QCOMPARE(rows.size(), indexes);
        const QList<qint64> sums = columnOf(rows, "sum");
        QCOMPARE(std::accumulate(sums.begin(), sums.end(), qint64{0}), 3'000'000);

        const QStringList spread{"--zone", "spread"};
        QCOMPARE(figuresOf(reportRows(folder.session(), "metrics", spread).first().toObject(),
                           {"count", "sum", "min", "max"}),
                 (QList<qint64>{1'000'000, -500'000, -500, 499}));
        QCOMPARE(reportRows(folder.session(), "thread_metrics", spread).size(), 104);
        for (const QJsonValue bucket : reportRows(folder.session(), "buckets", spread)) {
            const qint64 values = std::min(bucket["last"].toInteger(), qint64{499}) -
                                  std::max(bucket["first"].toInteger(), qint64{-500}) + 1;
            QCOMPARE(bucket["count"].toInteger(), 1000 * values);
        }
        const qint64 early = reportRows(folder.session(), "metrics", spread + QStringList{"--to", "200ms"})
                                 .at(0)["count"]
                                 .toInteger();
        const qint64 late = reportRows(folder.session(), "metrics", spread + QStringList{"--from", "200ms"})
                                .at(0)["count"]
                                .toInteger();
        QCOMPARE(early + late, 1'000'000);
    }

    void keepsEveryRequestThatEndsOnAnotherThread_data() { addUserRows(); }
    void keepsEveryRequestThatEndsOnAnotherThread()
    {
        QFETCH(User, user);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        QCOMPARE(folder.record({"--", folder.target("metered"), "requests"}).status, 0);
        const QJsonArray rows = reportRows(folder.session(), "requests");
        QCOMPARE(columnOf(rows, "count"), (QList<qint64>{50'000, 50'000, 50'000, 0}));
        QCOMPARE(columnOf(rows, "unmatched"), (QList<qint64>{1, 0, 0, 1}));
        QVERIFY(rows.at(0)["step"].isNull());
        QCOMPARE(rows.at(1)["step"], "queued");
        QVERIFY(rows.at(2)["max_ns"].toInteger() >= 20'000'000 &&
                rows.at(2)["total_ns"].toInteger() >= 11 * 20'000'000);
        QVERIFY(reportRows(folder.session(), "slowest_requests").at(10)["duration_ns"].toInteger() >=
                20'000'000);
    }
};

DWELL_TEST(MetricsTest);
#include "MetricsTest.moc"
