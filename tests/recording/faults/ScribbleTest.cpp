#include "tests/recording/faults/Faults.h"

using namespace dwell;
using namespace dwell::test;

class ScribbleTest : public QObject {
    Q_OBJECT

private slots:
    void outlastsAndReports_data()
    {
        QTest::addColumn<QString>("area");
        for (const char* area : {"arena", "slots", "pool", "agent", "journal"})
            QTest::newRow(area) << area;
    }
    void outlastsAndReports()
    {
        QFETCH(QString, area);
        // A journal of zeros is one in which nothing has happened.
        const QStringList patterns{"noise", "small", "ones", area == "journal" ? "small" : "zeros"};
        QCOMPARE(
            asEachUser(
                6,
                [&](int index, const UserFolder& folder) {
                    const QString step = QString{"spoil=%1:%2:%3"}.arg(area, patterns[index % 4]).arg(index);
                    BackgroundProcess recorder;
                    folder.start(recorder,
                                 folder.recordCommand({folder.target("faulty"), "noise=500", "wait", step}));
                    awaitTarget(recorder);
                    await("the first zones", [&] {
                        return QFile::exists(folder.session()) &&
                               zonesIn(*openSession(folder.session())) == 500;
                    });
                    releaseTarget(recorder);
                    const Outcome outcome = outcomeOf(recorder);
                    require(outcome.status == 0, step + ": " + outcome.errors);
                    require(outcome.errors.contains("memory was overwritten"), step + ": " + outcome.errors);

                    const SnapshotPtr data = openSession(folder.session());
                    require(data->info().state == SessionState::Complete, step + ": it is not complete");
                    require(lostIn(*data) == 0, step + ": a count is made up");
                    require(zonesIn(*data) >= 500, step + ": the earlier zones are gone");
                    require(std::ranges::count(everyReportOf(*data), Report{}) == 0,
                            step + ": a report fails");
                }),
            "");
    }

    // The agent's memory is System V's, whose size nothing can change.
    void theProbesMemoryCannotBeCutShort()
    {
        const UserFolder folder{User::PerfRefused};
        const Outcome outcome = folder.record({folder.target("faulty"), "noise=5", "truncate", "noise=5"});
        QCOMPARE(outcome.status, 0);
        QCOMPARE(outcome.output, "refused\n");
        QCOMPARE(zonesIn(*openSession(folder.session())), 10);
    }
};

DWELL_TEST(ScribbleTest);
#include "ScribbleTest.moc"
