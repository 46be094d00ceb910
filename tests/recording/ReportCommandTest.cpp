#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QDir>
#include <QJsonDocument>
#include <QTest>

using namespace dwell;
using namespace dwell::test;

class ReportCommandTest : public QObject {
    Q_OBJECT

    QString session() const { return QString::fromStdString(m_session.path()); }

    SessionFixture m_session;

private slots:
    // A, from 0 to 100 us, holds B from 10 to 30 and from 50 to 90. The clock starts at 5 s.
    void initTestCase()
    {
        const auto at = [](Nanos from, Nanos to) {
            return TimeRange{5 * Second + from * 1000, 5 * Second + to * 1000};
        };
        m_session.builder().info().range = at(0, 0);
        const ThreadId thread = m_session.addThread("[a,b]");
        m_session.addZone(thread, 0, "A", at(0, 100), 60'000);
        m_session.addZone(thread, 1, "B", at(10, 30));
        m_session.addZone(thread, 1, "B", at(50, 90));
        m_session.addZone(m_session.addThread("other"), 0, "\x1b[2JC", at(0, 1));
        m_session.finish(at(0, 100).end);
    }

    // Each has beside it the rows that it gave when its format was current. Columns may be added.
    void opensASessionOfEveryFormat()
    {
        const QFileInfoList stored = QDir{DWELL_SOURCE_DIR "/tests/sessions"}.entryInfoList({"*.dwell"});
        QVERIFY(!stored.isEmpty());
        const QTemporaryDir folder;
        for (const QFileInfo& file : stored) {
            const QString copy = folder.filePath(file.fileName());
            QVERIFY(QFile::copy(file.filePath(), copy));
            QFile expected{file.dir().filePath(file.baseName() + ".json")};
            QVERIFY(expected.open(QFile::ReadOnly));
            const QJsonObject tables = QJsonDocument::fromJson(expected.readAll()).object();
            QVERIFY(!tables.isEmpty());
            for (const QString& table : tables.keys()) {
                const QJsonArray rows = reportRows(copy, table);
                QCOMPARE(rows.size(), tables[table].toArray().size());
                for (qsizetype index = 0; index < rows.size(); ++index) {
                    const QJsonObject row = tables[table][index].toObject();
                    for (const QString& column : row.keys())
                        QCOMPARE(rows[index][column], row[column]);
                }
            }
        }
    }

    void printsCsvInAnyLocale()
    {
        const Outcome outcome = run("env", {"LC_ALL=de_DE.UTF-8", dwellProgram(), "report", session(),
                                            "zones", "--format", "CSV", "--thread", "[a,b]"});
        QCOMPARE(outcome.output, "name,count,total_ns,mean_ns,stddev_ns,min_ns,p50_ns,p90_ns,p99_ns,p999_ns,"
                                 "max_ns,self_ns,unfinished,late\r\n"
                                 "A,1,100000,100000,0,100000,100000,100000,100000,100000,100000,40000,0,\r\n"
                                 "B,2,60000,30000,10000,20000,20000,40000,40000,40000,40000,60000,0,\r\n");
    }

    void countsWhatStartsInTheRangeAndClipsTotals()
    {
        const QJsonArray rows =
            reportRows(session(), "zones", {"--from", "20us", "--to", "0,06ms", "--thread", "100"});
        const QJsonObject outer = rowWhere(rows, "name", "A");
        QCOMPARE(outer["count"], 0);
        QCOMPARE(outer["total_ns"], 40'000);
        QCOMPARE(outer["self_ns"], 20'000);
        QVERIFY(outer["max_ns"].isNull());
        const QJsonObject inner = rowWhere(rows, "name", "B");
        QCOMPARE(inner["count"], 1);
        QCOMPARE(inner["total_ns"], 20'000);
        QCOMPARE(inner["max_ns"], 40'000);
    }

    void opensOnFindingsThatCannotSteerATerminal()
    {
        const Outcome outcome = runDwell({"report", session()});
        QCOMPARE(outcome.status, 0);
        DWELL_CONTAINS(outcome.output, "went to B: 60.0 µs of self time");
        DWELL_CONTAINS(outcome.output, "\\x1b[2JC");
    }

    void anEmptyTableIsNoError()
    {
        const Outcome outcome = runDwell({"report", session(), "plots", "--format", "json"});
        QCOMPARE(outcome.status, 0);
        DWELL_CONTAINS(outcome.output, "\"rows\": [], \"notes\": [\"This program has no plots.");
    }

    void explainsBadArguments_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("message");
        QTest::newRow("table") << QStringList{"report", session(), "zone"} << "choose one of";
        QTest::newRow("time") << QStringList{"report", session(), "--from", "5"} << "no unit";
        QTest::newRow("range") << QStringList{"report", session(), "--from", "2s", "--to", "1s"}
                               << "is empty";
        QTest::newRow("format") << QStringList{"report", session(), "--format", "xml"}
                                << "dwell report --help";
        QTest::newRow("file") << QStringList{"report", session() + "x"} << "no such file";
        QTest::newRow("command") << QStringList{"frobnicate"} << "dwell --help";
        QTest::newRow("mistyped command") << QStringList{"reprot"} << "did you mean 'report'";
        QTest::newRow("mistyped option")
            << QStringList{"report", session(), "--formt=csv"} << "did you mean '--format'";
    }

    void explainsBadArguments()
    {
        QFETCH(QStringList, arguments);
        QFETCH(QString, message);
        const Outcome outcome = runDwell(arguments);
        QCOMPARE(outcome.status, 2);
        QCOMPARE(outcome.output, "");
        DWELL_CONTAINS(outcome.errors, message);
    }
};

DWELL_TEST(ReportCommandTest);
#include "ReportCommandTest.moc"
