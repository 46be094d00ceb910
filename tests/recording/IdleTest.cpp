#include "core/lanes/LaneQueries.h"
#include "core/model/Stacks.h"
#include "storage/session/SessionReader.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QTest>

using namespace dwell;
using namespace dwell::test;

class IdleTest : public QObject {
    Q_OBJECT

private slots:
    void blamesTheSerialFunctionOfAThreadPool_data()
    {
        QTest::addColumn<User>("user");
        QTest::addColumn<QString>("mode");
        QTest::newRow("sleeping, as root") << User::Root << "sleep";
        for (const char* mode : {"sleep", "spin", "marks"}) {
            QTest::addRow("%s", mode) << User::Ordinary << mode;
            QTest::addRow("%s, without perf events", mode) << User::PerfRefused << mode;
        }
    }

    void blamesTheSerialFunctionOfAThreadPool()
    {
        QFETCH(User, user);
        QFETCH(QString, mode);
        DWELL_SKIP_UNLESS_AVAILABLE(user);
        const UserFolder folder{user};
        const Outcome outcome = folder.record({"--", folder.target("pool"), mode});
        QCOMPARE(outcome.status, 0);
        const double truth = outcome.output.toDouble();

        const QJsonArray rows = reportRows(folder.session(), "idle");
        QCOMPARE(rows.first()["function"].toString(), "assemble");
        const double charged = rows.first()["idle_ns"].toDouble();
        QVERIFY2(std::abs(charged - truth) < 0.1 * truth,
                 qPrintable(QString{"%1 against %2"}.arg(charged).arg(truth)));
        DWELL_CONTAINS(runDwell({"report", folder.session()}).output, "while assemble() ran");
    }

    void timerSamplesSayWhetherTheThreadSlept()
    {
        DWELL_SKIP_UNLESS_AVAILABLE(User::PerfRefused);
        const UserFolder folder{User::PerfRefused};
        QCOMPARE(folder.record({"--", folder.target("pool"), "sleep"}).status, 0);
        const SnapshotPtr data = SessionReader{folder.session().toStdString()}.snapshot();
        QCOMPARE(data->tracksWith(Role::Samples).size(), 3);
        for (const TrackId track : data->tracksWith(Role::Samples)) {
            const auto samples = chunkAt(*data, data->lanesOf(track).front(), 0, Reuse::Likely);
            std::size_t awake = 0;
            for (std::size_t index = 0; index < samples->size(); ++index)
                awake += std::size_t(samples->field(StayedAwakeField, index));
            QCOMPARE_GT(awake, samples->size() / 2);
            // The leader may never have to wait, but the others sleep through its serial phases.
            const Thread& thread = data->thread(*data->track(track).thread);
            QVERIFY(thread.tid == data->process(thread.process).pid || awake < samples->size());
        }
    }

    void marksNestAndMisuseIsCounted()
    {
        const UserFolder folder{User::Ordinary};
        QCOMPARE(folder.record({"--", folder.target("pool"), "nested"}).status, 0);
        const QJsonArray zones = reportRows(folder.session(), "idle_zones");
        QCOMPARE(rowWhere(zones, "name", "idle")["work_ns"].toInteger(), 0);
        QCOMPARE(rowWhere(zones, "name", "working")["work_ns"],
                 rowWhere(reportRows(folder.session(), "zones"), "name", "working")["total_ns"]);
        DWELL_CONTAINS(runDwell({"report", folder.session(), "idle"}).output,
                       "2 calls of DWELL_IDLE_END had no");
    }
};

DWELL_TEST(IdleTest);
#include "IdleTest.moc"
