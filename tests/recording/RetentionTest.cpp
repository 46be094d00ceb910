#include "tests/support/Errors.h"
#include "tests/support/Recordings.h"
#include "tests/support/SizeWatch.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QFile>
#include <QTest>

using namespace dwell;
using namespace dwell::test;

namespace {

std::optional<Deadline> deadlineIn(const QString& session, std::string_view name)
{
    const SnapshotPtr data = openSession(session);
    const auto found = data->info().deadlines.find(data->findName(name).value_or(NameId::None));
    return found == data->info().deadlines.end() ? std::nullopt : std::optional{found->second};
}

QJsonObject zoneIn(const QString& session, const QString& name, const QStringList& options = {})
{
    return rowWhere(reportRows(session, "zones", options), "name", name);
}

} // namespace

// Deadlines and limits, through `dwell record`.
class RetentionTest : public QObject {
    Q_OBJECT

private slots:
    void deadlinesComeFromCodeRecorderAndReport()
    {
        const UserFolder folder{User::PerfRefused};
        const Outcome outcome = folder.record({"--deadline", "tick=2ms", "--deadline", "planted=1,5 ms/1s",
                                               "--", folder.target("slots"), "flood", "0"});
        QCOMPARE(outcome.status, 7);
        const QString session = folder.session();
        QCOMPARE(deadlineIn(session, "slot"), Deadline{50 * Millisecond});
        QCOMPARE(deadlineIn(session, "tick"), Deadline{2 * Millisecond});
        QCOMPARE(deadlineIn(session, "planted"), (Deadline{1500 * Microsecond, Second}));
        QVERIFY(!deadlineIn(session, "nonsense"));
        QVERIFY(hasNoteWith(*openSession(session), "deadline for nonsense"));

        QCOMPARE(zoneIn(session, "planted")["late"], 1);
        QVERIFY(zoneIn(session, "slot")["late"].toInt() >= 1);
        QCOMPARE(zoneIn(session, "slot", {"--deadline", "1h"})["late"], 0);
        QCOMPARE(zoneIn(session, "slot", {"--deadline", "1h", "--zone", "slot", "--on-time"})["count"], 5);
        QVERIFY(zoneIn(session, "slot", {"--late"})["min_ns"].toInteger() > 50 * Millisecond);
    }

    void aRecorderThatAttachesFindsEarlierDeadlines()
    {
        const UserFolder folder{User::PerfRefused};
        BackgroundProcess target;
        folder.start(target, {folder.target("slots"), "wait"});
        QVERIFY(target.waitForReadyRead(Patience));
        QCOMPARE(folder.record({"--pid", target.readLine().trimmed(), "--duration", "100ms"}).status, 0);
        QCOMPARE(deadlineIn(folder.session(), "tick"), (Deadline{800 * Microsecond, Millisecond}));
    }

    void refusesBadOptions_data()
    {
        QTest::addColumn<QStringList>("options");
        QTest::addColumn<QString>("complaint");
        QTest::newRow("no name") << QStringList{"--deadline", "1ms"} << "slot=1ms";
        QTest::newRow("no unit") << QStringList{"--deadline", "slot=1"} << "no unit";
        QTest::newRow("zero period") << QStringList{"--deadline", "slot=1ms/0s"} << "longer than zero";
        QTest::newRow("keep nothing") << QStringList{"--keep", "0s"} << "longer than zero";
        QTest::newRow("tiny") << QStringList{"--max-size", "100K"} << "at least 1M";
    }
    void refusesBadOptions()
    {
        QFETCH(QStringList, options);
        QFETCH(QString, complaint);
        const UserFolder folder{User::Ordinary};
        const Outcome outcome = folder.record(options + QStringList{"--", "true"});
        QCOMPARE(outcome.status, 125);
        DWELL_CONTAINS(outcome.errors, complaint);
        QVERIFY(!QFile::exists(folder.session()));
    }

    void writesTwentyTimesItsLimit()
    {
        constexpr qint64 Limit = 1 << 20;
        constexpr qint64 Slots = 20 * Limit / 7;
        const UserFolder folder{User::Ordinary};
        const SizeWatch watch{folder.session().toStdString()};
        const Outcome outcome = folder.record(
            {"--max-size", "1M", "--", folder.target("slots"), "flood", QString::number(Slots)});
        QCOMPARE(outcome.status, 7);
        DWELL_CONTAINS(outcome.errors, "Detail was dropped");
        QVERIFY2(!outcome.errors.contains("stopped early"), outcome.errors);
        QVERIFY(watch.peak() > Limit / 2);
        QVERIFY2(watch.peak() <= Limit, QByteArray::number(qint64{watch.peak()}));

        // A recorder that gets no CPU loses events, and counts them.
        const QString session = folder.session();
        const qint64 lost = reportRows(session, "summary").first()["lost_events"].toInteger();
        const qint64 stored =
            zoneIn(session, "slot")["count"].toInteger() + zoneIn(session, "work")["count"].toInteger();
        QVERIFY(stored <= 2 * Slots + 5 && stored + lost >= 2 * Slots + 5);
        const QJsonArray late = reportRows(session, "slowest", {"--zone", "slot", "--late"});
        QVERIFY(rowWhere(late, "value", 3)["duration_ns"].toInteger() >= 60 * Millisecond);
        QCOMPARE(reportRows(session, "slowest", {"--zone", "planted"}).size(), 1);
    }

    void stopsBeforeTheFileSizeLimit()
    {
        const UserFolder folder{User::Ordinary};
        // The limit comes once the probe's memory exists, which it would forbid too.
        const QString script = "prlimit --pid $PPID --fsize=4000000; sleep 0.6; exec \"$0\" flood 1000000";
        const Outcome outcome = folder.record({"--", "sh", "-c", script, folder.target("slots")});
        QCOMPARE(outcome.output, "done\n");
        QCOMPARE(outcome.status, 7);
        DWELL_CONTAINS(outcome.errors, "stopped early");
        QVERIFY(!QFile::exists(folder.session() + "-wal"));
        const SnapshotPtr data = openSession(folder.session());
        QCOMPARE(data->info().state, SessionState::Complete);
        QVERIFY(data->catalog().dropped.empty());
        QVERIFY(hasNoteWith(*data, "stopped early"));
    }
};

DWELL_TEST(RetentionTest);
#include "RetentionTest.moc"
