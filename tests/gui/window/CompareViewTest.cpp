#include "app/gui/compare/CompareView.h"
#include "app/gui/charts/PlotWidget.h"
#include "app/gui/compare/LinkedTimelines.h"
#include "app/gui/compare/RunDots.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/stacks/FlameWidget.h"
#include "app/gui/timeline/Canvas.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/TableText.h"
#include "tests/support/TestRegistry.h"

#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QSpinBox>
#include <QTableView>
#include <QToolButton>
#include <QTreeWidget>
#include <QXmlStreamReader>

using namespace dwell;
using namespace dwell::test;
using timeline::Navigator;

class CompareViewTest : public QObject {
    Q_OBJECT

    // After `delay`, a hundred rounds of 10 ms, each with a zone "decode" of `length` and one with an odd
    // name of 1 ms. The thread runs during both, in the functions solve and steady.
    static void writeRun(const QString& path, Nanos length, Nanos delay)
    {
        SessionFixture fixture;
        fixture.builder().info().command = "fixture " + std::to_string(delay);
        const ThreadId thread = fixture.addThread("radio");
        for (Nanos start = delay; start < delay + Second; start += 10 * Millisecond) {
            fixture.addZone(thread, 0, "decode", {start, start + length});
            fixture.addZone(thread, 0, OddName, {start + length, start + length + Millisecond});
            fixture.builder()
                .lane(fixture.track(thread, Role::Running))
                .append({.start = start, .end = start + length + Millisecond});
            fixture.samples().addSample(thread, start, fixture.stack("main;solve"), length);
            fixture.samples().addSample(thread, start + length, fixture.stack("main;steady"), Millisecond);
        }
        fixture.finish(delay + Second);
        QVERIFY(QFile::copy(QString::fromStdString(fixture.path()), path));
    }

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    static CompareModel& compared(Desk& desk)
    {
        CompareModel& model = desk.find<CompareView>().model();
        waitUntil("the comparison", [&] { return model.isCurrent(); });
        return model;
    }

    static QString firstRowOf(Desk& desk)
    {
        auto& view = desk.find<QTableView>();
        QStringList cells;
        for (int column = 0; column < view.model()->columnCount(); ++column) {
            if (!view.isColumnHidden(column))
                cells.append(view.model()->index(0, column).data().toString());
        }
        return cells.join('|');
    }

    static void pick(Desk& desk, const char* name, const QString& text)
    {
        auto& box = desk.find<QComboBox>(name);
        QVERIFY(box.findText(text) >= 0);
        box.setCurrentText(text);
        emit box.activated(box.currentIndex());
    }

    QTemporaryDir m_folder;

private slots:
    // The first runs take 2 ms and 3 ms for "decode", and each later one 1% more.
    void initTestCase()
    {
        QVERIFY(QDir{m_folder.path()}.mkdir("old") && QDir{m_folder.path()}.mkdir("new"));
        for (Nanos run = 0; run < 4; ++run) {
            writeRun(m_folder.filePath("old/run-0%1.dwell").arg(run + 1), 20'000 * (100 + run), 0);
            writeRun(m_folder.filePath("new/run-0%1.dwell").arg(run + 1), 30'000 * (100 + run),
                     200 * Millisecond);
        }
    }
    void init() { Desk::forgetEverything(); }

    void leadsWithTheVerdictAndTheChangedCode()
    {
        Desk desk;
        desk.window().compare({{{path("old")}, {path("new")}}});
        compared(desk);
        QCOMPARE(desk.textOf("verdict"), "Worse");
        DWELL_CONTAINS(desk.textOf("circumstances"), "Command: fixture 0 → fixture 200000000");
        QCOMPARE(firstRowOf(desk), "Zones|decode|Self|203 ms|304 ms|+101 ms|+50.0%|+46.7% to +53.3%|worse");
        QCOMPARE(desk.find<RunDotsWidget>().dots()->chartTable().rows.size(), 8);

        pick(desk, "difference-table", "Nested");
        QTRY_VERIFY(firstRowOf(desk).startsWith("decode|203 ms"));
        pick(desk, "difference-measure", "p50");
        desk.type("difference-search", "<b>");
        QCOMPARE(firstRowOf(desk),
                 QString::fromStdString(OddName) + "|1.00 ms|1.00 ms|0 ns|0.0%|0.0% to 0.0%|same");

        desk.click("Swap the sides");
        compared(desk);
        QCOMPARE(desk.textOf("verdict"), "Better");
    }

    void drawsBothSidesInEachChart()
    {
        Desk desk;
        desk.window().compare({{{path("old/run-01.dwell")}, {path("new/run-01.dwell")}}});
        compared(desk);
        QCOMPARE(desk.textOf("verdict"), "No verdict");
        const auto tableIn = [&](const char* panel) {
            return desk.panel(panel).findChild<PlotWidget*>()->plot().table;
        };

        desk.chooseTab("Durations");
        QCOMPARE(textOf(tableIn("compare-histograms"), {"from_ns", "base_percent", "candidate_percent"}),
                 "2 100 0; 3 0 100");
        QCOMPARE(textOf(tableIn("compare-tails"), {"from_ns", "base_percent", "candidate_percent"}),
                 "2 100 100; 3 0 100");
        desk.chooseTab("Utilization");
        QCOMPARE(textOf(tableIn("compare-threads"), {"name", "base", "candidate"}), "radio 30 33.3333333333");

        desk.chooseTab("Flame graph");
        ProfileTree& tree = *desk.panel("compare-flame").findChild<FlameWidget*>()->flame().tree;
        const Branches::Children callees =
            tree.branches.childrenOf(tree.branches.childrenOf(BranchId::Root)[0]);
        QCOMPARE(tree.figureOf(tree.branches[callees[0]]), "+100 ms");
        // Its share fell from a third to a quarter, but it takes as long as before.
        const Theme theme = Theme::paper();
        QCOMPARE(tree.profile->nameOf(tree.branches[callees[1]].label), "steady");
        QCOMPARE(tree.fillOf(theme, tree.branches[callees[1]]), theme.grid);
    }

    void linksTheTimelines()
    {
        Desk desk;
        desk.window().compare({{{path("old")}, {path("new")}}});
        CompareModel& model = compared(desk);
        desk.chooseTab("Timelines");
        const auto canvasOf = [&](SideIndex side) { return desk.find<LinkedTimelines>().canvasOf(side); };
        const auto viewOf = [&](SideIndex side) { return canvasOf(side)->navigator().view(); };
        const auto offset = [&] { return viewOf(CandidateSide).begin - viewOf(BaseSide).begin; };
        QCOMPARE(viewOf(BaseSide), (TimeRange{0, 1200 * Millisecond}));
        canvasOf(CandidateSide)->navigate([](Navigator& navigator) {
            navigator.show({500 * Millisecond, 600 * Millisecond});
        });
        QCOMPARE(viewOf(BaseSide), viewOf(CandidateSide));

        pick(desk, "alignment", "the first decode");
        QTRY_COMPARE(offset(), 200 * Millisecond);
        canvasOf(BaseSide)->navigate([](Navigator& navigator) { navigator.zoom(0.5, 500 * Millisecond); });
        QCOMPARE(viewOf(CandidateSide), (TimeRange{700 * Millisecond, 750 * Millisecond}));

        pick(desk, "alignment", "marker A");
        DWELL_CONTAINS(desk.textOf("alignment-hint"), "press 1");
        for (const auto& [side, x] : {std::pair{BaseSide, 400}, {CandidateSide, 800}}) {
            QTest::mouseMove(canvasOf(side)->viewport(), {x, 60});
            QTest::keyClick(canvasOf(side), Qt::Key_1);
        }
        QCOMPARE(offset(),
                 *canvasOf(CandidateSide)->markers().front() - *canvasOf(BaseSide)->markers().front());

        pick(desk, "base-run", "Base, run 3");
        QTRY_COMPARE(model.shownRunOf(BaseSide), 2);
        QCOMPARE(viewOf(BaseSide).length(), viewOf(CandidateSide).length());
    }

    void comparesTwoRangesOfOneSession()
    {
        const KnownSession known;
        Desk desk;
        desk.open(known.file());
        desk.chooseTab("Compare");
        CompareModel& model = desk.find<CompareView>().model();
        model.choose(BaseSide, {known.path()});
        model.modelOf(BaseSide)->select({.range = TimeRange{0, 200 * Millisecond}});
        desk.model().select({.range = TimeRange{400 * Millisecond, 600 * Millisecond}});
        compared(desk);
        pick(desk, "difference-table", "Zones");
        pick(desk, "difference-measure", "Max");
        QCOMPARE(firstRowOf(desk), "decode|109 µs|900 µs|+791 µs|+725.7%");
        QTest::mouseClick(&desk.find<QToolButton>("base-scope"), Qt::LeftButton);
        compared(desk);
        QCOMPARE(firstRowOf(desk), "decode|900 µs|900 µs|0 ns|0.0%");
    }

    void comparesTickedSessionsAndStarsABaseline()
    {
        for (const char* name :
             {"old/run-01.dwell", "new/run-01.dwell", "old/run-02.dwell", "new/run-02.dwell"})
            addToRecent(path(name));
        Desk desk;
        auto& list = desk.find<QTreeWidget>("recent");
        const auto itemOf = [&](const char* title) {
            return list.findItems(title, Qt::MatchExactly).value(0);
        };
        QTRY_VERIFY(itemOf("new/run-01") && itemOf("new/run-01")->text(5) == "3.00 ms");
        list.setCurrentItem(itemOf("old/run-01"));
        desk.click("Baseline");
        QCOMPARE(starredBaseline(), path("old/run-01.dwell"));
        for (int row = 0; row < 4; ++row)
            list.topLevelItem(row)->setCheckState(0, Qt::Checked);
        desk.click("Compare Ticked");
        const Sides& sides = compared(desk).result()->sides;
        QCOMPARE(sides[BaseSide].runs.size(), 2);
        QCOMPARE(sides[BaseSide].runs.back().data->info().command, "fixture 0");

        desk.open(m_folder.filePath("new/run-04.dwell"));
        desk.chooseTab("Compare");
        QCOMPARE(compared(desk).pathsOf(BaseSide), SidePaths{starredBaseline()});
    }

    void runsAgainAgainstTheBaselineAndRepeats()
    {
        Desk desk;
        const QString program = "'" + targetProgram("varying") + "' ";
        desk.launch(program + "100 " + desk.path("order"));
        desk.waitUntilFinished();
        desk.chooseFromMenu({"Record", "Star as Baseline"});
        const std::string first = desk.session().path();
        desk.chooseFromMenu({"Record", "Run Again"});
        QCOMPARE(compared(desk).pathsOf(BaseSide), SidePaths{first});

        desk.click("Repeat Runs…");
        desk.type("base-command", program + "300 " + desk.path("order"));
        desk.find<QSpinBox>("run-count").setValue(2);
        const CompareModel& model = desk.recordRuns();
        waitUntil("the runs", [&] { return model.isCurrent() && model.result()->comparison.hasRepeats(); });
        QCOMPARE(contentOf(desk.path("order")), "113113");
        const std::string folder = model.pathsOf(CandidateSide).front();
        QVERIFY(recentSessions().contains(folder.c_str()));

        // Runs that failed say nothing, and are not kept.
        const QStringList kept = recentSessions();
        desk.chooseFromMenu({"Record", "Run Again"});
        desk.type("candidate-command", "sh -c 'echo broken; exit 4'");
        desk.click("Record Runs");
        DWELL_CONTAINS(desk.answer("OK"), "status 4, so its time says nothing.\nbroken");
        QTRY_COMPARE(recentSessions(), kept);

        desk.chooseFromMenu({"Record", "Run Again"});
        desk.type("base-command", "");
        desk.type("candidate-command", "sleep 600");
        desk.click("Record Runs");
        QVERIFY(!desk.window().close());
        DWELL_CONTAINS(desk.answer("Cancel"), "those that were made so far are deleted");
        QVERIFY(desk.find<CompareView>().isRepeating());
        desk.click("Cancel");
        deleteUnsaved(folder);
        QVERIFY(!QFileInfo::exists(folder.c_str()));
    }

    void writesWhatIsInFrontFromTheMenu()
    {
        Desk desk;
        desk.window().compare({{{path("old")}, {path("new")}}});
        compared(desk);
        desk.chooseFromMenu({"File", "Report", "HTML with Charts…"});
        desk.chooseFile(desk.path("both.html"));
        QTRY_VERIFY_WITH_TIMEOUT(contentOf(desk.path("both.html")).contains("<h1>Comparison: worse</h1>"),
                                 60'000);
        desk.chooseTab("Summary");
        desk.chooseFromMenu({"File", "Report", "Every Table as CSV…"});
        desk.chooseFile(desk.path(""));
        QTRY_VERIFY_WITH_TIMEOUT(
            contentOf(desk.path("new-run-01-tables/zones.csv")).contains("\r\ndecode,100,300000000,"),
            60'000);
    }

    void writesReportsThatStandAlone()
    {
        const KnownSession known;
        const QString file = m_folder.filePath("report.html");
        for (const QStringList& command :
             {QStringList{"report", known.file()}, {"compare", path("old").c_str(), path("new").c_str()}}) {
            const Outcome outcome = runDwell(command + QStringList{"-o", file});
            QVERIFY2(outcome.status == 0, outcome.errors);
            const QString html = contentOf(file);
            QVERIFY(html.contains("<td>&lt;b&gt;a&amp;b&lt;/b&gt; &quot;=1+1&quot;</td>"));
            QVERIFY(html.count("<svg") >= 4);
            QVERIFY(!html.contains("<b>") && !html.contains("<script") &&
                    !html.contains(QRegularExpression{"(src|href)=.(?!data:|#)"}));
            QXmlStreamReader body{html.mid(html.indexOf("<body>")).remove("</html>")};
            while (!body.atEnd())
                body.readNext();
            QVERIFY2(!body.hasError(), qPrintable(body.errorString()));

            QCOMPARE(runDwell(command + QStringList{"-o", file + ".PDF"}).status, 0);
            QVERIFY(contentOf(file + ".PDF").startsWith("%PDF") &&
                    contentOf(file + ".PDF").count("/Type /Page\n") > 1);
            DWELL_CONTAINS(runDwell(command + QStringList{"-o", file + ".txt"}).errors,
                           "end the name in .html or .pdf");
        }
        QCOMPARE(runDwell({"compare", path("old").c_str(), path("new").c_str(), "-o", file, "--fail-on",
                           "zones:decode:p50_ns>5%"})
                     .status,
                 1);
    }
};

DWELL_TEST(CompareViewTest);
#include "CompareViewTest.moc"
