#include "app/gui/charts/PlotWidget.h"
#include "app/gui/compare/CompareView.h"
#include "app/gui/misses/OverviewBars.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/widgets/Widgets.h"
#include "app/gui/workspace/SelectionJson.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/TestRegistry.h"

#include <QDialog>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QTreeWidget>

namespace dwell::test {

class NavigationTest : public QObject {
    Q_OBJECT

    static QString viewOf(Desk& desk) { return desk.window().currentPage()->viewTitle(); }

    static void runCommand(Desk& desk, const QString& words)
    {
        desk.press("Ctrl+Shift+P");
        desk.write(words);
        desk.press("Return");
    }

    const KnownSession m_known;

private slots:
    void init() { Desk::forgetEverything(); }

    void backUndoesALinkInOneStep()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.press("Ctrl+3");
        Desk::doubleClickRow(desk.table("slowest"), 0);
        const auto& canvas = desk.find<timeline::Canvas>();
        const TimeRange near = canvas.navigator().view();
        QVERIFY(near.contains(500 * Millisecond) && near.length() < 10 * Millisecond);
        desk.press("Home");
        QCOMPARE(canvas.navigator().view().length(), Second);

        desk.press("Alt+Left");
        QCOMPARE(canvas.navigator().view(), near);
        desk.press("Alt+Left");
        QCOMPARE(viewOf(desk), "Latency");
        QCOMPARE(canvas.navigator().view().length(), Second);
        desk.press("Alt+Right");
        QCOMPARE(viewOf(desk), "Timeline");
        QCOMPARE(canvas.navigator().view(), near);
        QTest::mouseClick(desk.window().windowHandle(), Qt::BackButton, {}, {800, 400});
        desk.press("Alt+Left");
        QCOMPARE(viewOf(desk), "Summary");
    }

    void thePaletteAndTheTrackFinderWorkFromAnyView()
    {
        Desk desk;
        desk.open(m_known.file());
        runCommand(desk, "sql");
        QCOMPARE(viewOf(desk), "SQL");
        runCommand(desk, "no such thing");
        QCOMPARE(desk.find<QTreeWidget>("choices").topLevelItemCount(), 0);
        desk.press("Esc");

        desk.press("Ctrl+P");
        desk.write("a&b");
        DWELL_CONTAINS(desk.find<QTreeWidget>("choices").topLevelItem(0)->text(0),
                       QString::fromStdString(OddName));
        desk.press("Return");
        QCOMPARE(viewOf(desk), "Timeline");
    }

    void theKeyListHoldsEveryShortcutOnce()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.press("?");
        const auto& list = desk.find<QDialog>("keys");
        QVERIFY(QRect(0, 0, 1366, 700).contains(list.rect()));
        QString text;
        for (const QLabel* label : list.findChildren<QLabel*>())
            text += label->text();
        QSet<QKeySequence> keys;
        for (const QAction* action : desk.window().menuBar()->findChildren<QAction*>()) {
            if (action->shortcut().isEmpty())
                continue;
            DWELL_CONTAINS(text, '>' + action->shortcut().toString() + '<');
            QVERIFY(!keys.contains(action->shortcut()));
            keys.insert(action->shortcut());
        }
        QVERIFY(keys.size() > 25);
    }

    void namedSelectionsLiveInTheSession()
    {
        const KnownSession known;
        Selection selection{TimeRange{5, 700 * Millisecond}, {ThreadId{1}}};
        selection.durations = {1000, Forever};
        selection.deadline = {Millisecond, 2 * Millisecond};
        selection.timeliness = Timeliness::Late;
        {
            Desk desk;
            desk.open(known.file());
            selection.zone = desk.model().snapshot()->findName(OddName);
            desk.model().select(selection);
            desk.press("Ctrl+D");
            desk.write("<i>slow & odd");
            desk.press("Return");
            desk.press("Ctrl+W");
        }
        QVERIFY(!runDwell({"report", known.file(), "facts"}).output.contains("slow & odd"));
        Desk::forgetEverything();
        Desk desk;
        desk.open(known.file());
        QCOMPARE(desk.model().selection(), Selection{});
        desk.chooseFromMenu({"Selection", "Named Selections", "<i>slow & odd"});
        QCOMPARE(desk.model().selection(), selection);
        desk.press("Ctrl+Z");
        QCOMPARE(desk.model().selection(), Selection{});
        desk.chooseFromMenu({"Selection", "Named Selections", "Remove", "<i>slow & odd"});
        QVERIFY_THROWS_EXCEPTION(std::runtime_error,
                                 desk.chooseFromMenu({"Selection", "Named Selections", "<i>slow & odd"}));
    }

    void aStoredSelectionThatMakesNoSenseSelectsNothing()
    {
        Desk desk;
        desk.open(m_known.file());
        for (const char* text :
             {R"({"range_ns": [9, 3], "thread_ids": [2, -1, "x"], "zone": "none", "tag": 4})",
              R"({"range_ns": [-9223372036854775807, 9223372036854775807], "durations_ns": 7})",
              R"({"deadline_ns": 5, "period_ns": 0, "function": "f", "function_id": 99, "late": 1})"})
            QCOMPARE(selectionIn(*desk.model().snapshot(), QJsonDocument::fromJson(text).object()),
                     Selection{});
    }

    void lookingLeavesTheFileAlone()
    {
        const QByteArray before = contentOf(m_known.file());
        Desk desk;
        desk.open(m_known.file());
        desk.press("Ctrl+5");
        Desk::clickRow(desk.table("threads"), 0);
        desk.press("Ctrl+W");
        desk.open(m_known.file());
        QCOMPARE(viewOf(desk), "Threads");
        QCOMPARE(desk.model().selection().threads.size(), 1);
        QVERIFY(contentOf(m_known.file()) == before);
    }

    void theOverviewFollowsFramesUntilAnotherNameIsChosen()
    {
        Desk desk;
        desk.open(m_known.file());
        QCOMPARE(desk.textOf("overviewName"), "slot");
        desk.click("Follow another zone, frame or request");
        desk.find<QLineEdit>("chooser");
        desk.write("deco");
        desk.press("Return");
        QTRY_COMPARE(desk.textOf("overviewName"), "decode");
        QCOMPARE(desk.model().selection(), Selection{});

        desk.model().select({.zone = desk.model().snapshot()->findName("slot")});
        desk.click("frame slot");
    }

    void theKeyboardSelectsTheTailOfAHistogram()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.press("Ctrl+3");
        desk.panel("histogram").findChild<PlotWidget*>()->setFocus();
        desk.press("End");
        for (int step = 0; step < 20; ++step)
            desk.press("Shift+Left");
        desk.press("Return");
        QCOMPARE(desk.column("slowest", "Duration"), (QStringList{"900 µs", "800 µs", "700 µs"}));
    }

    void theFirstOfTwoFilesIsTheBase()
    {
        const KnownSession other;
        Desk desk;
        desk.window().openAll({m_known.path(), other.path()});
        desk.waitUntilOpen();
        QTRY_COMPARE(desk.window().currentPage()->compareView()->model().pathsOf(BaseSide),
                     SidePaths{m_known.path()});
    }

    void presetsShowInTheCommandLineAndNothingSetIsFolded()
    {
        {
            Desk desk;
            desk.write("true");
            desk.click("Frequency");
            QCOMPARE(desk.find<CodeBox>("commandLine").code(), "dwell record --follow --no-stacks -- true");
            desk.type("duration", "1s");
            desk.press("Return");
            desk.waitUntilFinished();
            QCOMPARE(viewOf(desk), "Frequency");
        }
        Desk desk;
        QCOMPARE(desk.find<QLineEdit>("duration").text(), "1s");
        QCOMPARE(desk.find<CodeBox>("commandLine").code(),
                 "dwell record --follow --duration 1s --no-stacks -- true");
    }
};

DWELL_TEST(NavigationTest);

} // namespace dwell::test

#include "NavigationTest.moc"
