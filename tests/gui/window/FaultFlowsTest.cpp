#include "app/gui/recording/OpenSession.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/TestRegistry.h"

#include <QLineEdit>
#include <QScopeGuard>

#include <clocale>

#include <unistd.h>

using namespace dwell;
using namespace dwell::test;

class FaultFlowsTest : public QObject {
    Q_OBJECT

private slots:
    void init() { Desk::forgetEverything(); }

    // Once it counts as saved, the recording is deleted, and a link would lead nowhere.
    void anUnsavedRecordingIsNotSavedOntoItself()
    {
        Desk desk;
        desk.launch("true");
        desk.waitUntilFinished();
        const QString recording = QString::fromStdString(desk.session().path());
        QVERIFY(QFile::link(recording, desk.path("link.dwell")));
        QVERIFY(QFile::link(QFileInfo{recording}.path(), desk.path("folder")));
        for (const QString& target :
             {recording, desk.path("link.dwell"), desk.path("folder/" + QFileInfo{recording}.fileName())}) {
            desk.session().saveAs(target.toStdString());
            DWELL_CONTAINS(desk.answer("OK"), "unsaved recording itself");
        }
        desk.chooseFromMenu({"File", "Close Session"});
        QCOMPARE(reportRows(recording, "summary").size(), 1);
    }

    void decimalCommasAreAcceptedAndNeverExported()
    {
        const QTemporaryDir locales;
        QCOMPARE(run("localedef", {"-i", "de_DE", "-f", "ISO-8859-1", locales.filePath("de_DE")}).status, 0);
        qputenv("LOCPATH", locales.path().toLocal8Bit());
        const auto restore = qScopeGuard([] {
            qunsetenv("LOCPATH");
            std::setlocale(LC_NUMERIC, "C");
            QLocale::setDefault(QLocale::c());
        });
        QVERIFY(std::setlocale(LC_NUMERIC, "de_DE") != nullptr);
        QCOMPARE(std::localeconv()->decimal_point, ",");
        QLocale::setDefault(QLocale{QLocale::German});

        const KnownSession known;
        Desk desk;
        desk.open(known.file());
        desk.chooseTab("Latency");
        desk.panel("histogram");
        desk.chooseFromMenu({"File", "Export", "Zones", "Export as CSV…"});
        desk.chooseFile(desk.path("zones.csv"));
        const QByteArray expected = runDwell({"report", known.file(), "zones", "--format", "csv"}).output;
        QVERIFY(expected.contains('.'));
        QCOMPARE(contentOf(desk.path("zones.csv")), expected);
        for (const QString format : {"csv", "json"})
            QCOMPARE(run("env", {"LC_ALL=de_DE", dwellProgram(), "report", known.file(), "zones", "--format",
                                 format})
                         .output,
                     runDwell({"report", known.file(), "zones", "--format", format}).output);

        desk.type("deadline", "1,5 ms");
        QTest::keyClick(&desk.find<QLineEdit>("deadline"), Qt::Key_Return);
        QCOMPARE(desk.model().snapshot()->info().deadlines.size(), 1);
        QCOMPARE(desk.model().snapshot()->info().deadlines.begin()->second.limit, 1500 * Microsecond);
    }
};

DWELL_TEST(FaultFlowsTest);
#include "FaultFlowsTest.moc"
