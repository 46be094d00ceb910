#include "app/gui/charts/PlotWidget.h"
#include "app/gui/compare/CompareView.h"
#include "app/gui/misses/MissCard.h"
#include "app/gui/timeline/Canvas.h"
#include "core/base/Installation.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QApplication>
#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QMenu>
#include <QRegularExpression>
#include <QScrollBar>
#include <QSplitter>
#include <QStatusBar>
#include <QTreeWidget>

namespace dwell::test {
namespace {

// A second of a phone with two clusters of two CPUs. In each 100 ms, both take four steps of 40, 30, 20 and
// 10 ms, and each CPU sleeps for the last 5 ms of a step.
QByteArray makeSystrace()
{
    constexpr std::array<std::array<int, 4>, 2> Megahertz{{{300, 1017, 576, 1804}, {710, 2419, 1286, 1920}}};
    constexpr std::array Starts{0, 40, 70, 90, 100};
    QString text =
        "<!DOCTYPE html>\n<script class=\"trace-data\" type=\"application/text\">\n# tracer: nop\n";
    const auto add = [&](int millis, int cpu, const char* event, qint64 state) {
        text += QString::asprintf("<idle>-0 [%03d] d..2 %.6f: %s: state=%lld cpu_id=%d\n", cpu,
                                  500 + millis / 1000.0, event, state, cpu);
    };
    for (int round = 0; round < 1000; round += 100) {
        for (std::size_t step = 0; step < 4; ++step) {
            for (int cpu = 0; cpu < 4; ++cpu)
                add(round + Starts[step], cpu, "cpu_frequency",
                    Megahertz[std::size_t(cpu / 2)][step] * 1000LL);
            for (const auto& [millis, state] :
                 {std::pair{Starts[step], 4294967295LL}, {Starts[step + 1] - 5, 0LL}}) {
                for (int cpu = 0; cpu < 4; ++cpu)
                    add(round + millis, cpu, "cpu_idle", state);
            }
        }
    }
    add(1000, 0, "cpu_idle", 4294967295LL);
    return (text + "</script>\n").toUtf8();
}

int rowWith(const QStringList& cells, const QString& text)
{
    const auto found = std::ranges::find_if(cells, [&](const QString& cell) { return cell.contains(text); });
    if (found == cells.end())
        throw std::runtime_error{("no row has " + text + ": " + cells.join("; ")).toStdString()};
    return int(found - cells.begin());
}

} // namespace

// The jobs of docs/tutorial.md. With DWELL_SCREENSHOTS naming a folder, they also take its pictures.
class JobsTest : public QObject {
    Q_OBJECT

    static void compile(const QString& name, const QStringList& options = {})
    {
        const Outcome outcome =
            run("cc", QStringList{"-O2", "-g", "-fdebug-prefix-map=" + QDir::currentPath() + "=.",
                                  name + ".c", "-o", name} +
                          options);
        if (outcome.status != 0)
            throw std::runtime_error{outcome.errors.toStdString()};
    }

    static QStringList probeOptions()
    {
        const QString libraries = QCoreApplication::applicationDirPath() + "/../lib";
        return {"-I" DWELL_SOURCE_DIR "/collectors/probe/include", "-L" + libraries, "-ldwell",
                "-Wl,-rpath," + libraries};
    }

    static void launch(Desk& desk, const QString& command, const QString& preset)
    {
        desk.write(command);
        desk.click(preset);
        desk.press("Return");
        desk.waitUntilFinished();
    }

    static void takePicture(Desk& desk, const QString& name)
    {
        const QString folder = qEnvironmentVariable("DWELL_SCREENSHOTS");
        if (folder.isEmpty())
            return;
        desk.settle();
        QTest::qWait(500); // for what is no panel
        desk.window().statusBar()->clearMessage();
        QVERIFY(desk.window().grab().save(folder + '/' + name + ".png"));
    }

    QTemporaryDir m_home;
    const QString m_earlierFolder = QDir::currentPath();
    const QByteArray m_earlierHome = qgetenv("HOME");

private slots:
    void initTestCase()
    {
        QDir::setCurrent(m_home.path());
        qputenv("HOME", QDir::currentPath().toLocal8Bit());
        for (const QString name : {"blur.c", "heat.c", "mixer.c", "server.c"})
            writeFile(name, contentOf(DWELL_SOURCE_DIR "/resources/example/" + name));
    }

    void cleanupTestCase()
    {
        QDir::setCurrent(m_earlierFolder);
        qputenv("HOME", m_earlierHome);
    }

    void init() { Desk::forgetEverything(); }

    void findTheHottestLine()
    {
        compile("blur");
        Desk desk;
        desk.write("./blur");
        desk.click("CPU hot spots");
        takePicture(desk, "start");
        desk.press("Return");
        desk.waitUntilFinished();

        QCOMPARE(desk.column("functions", "Function").value(0), "blur");
        const QStringList shares = desk.column("lines", "Share");
        const auto hottest =
            std::ranges::max_element(shares, {}, [](QString share) { return share.remove('%').toDouble(); });
        const int row = int(hottest - shares.begin());
        DWELL_CONTAINS(desk.table("lines").model()->index(row, 4).data().toString(), "sum += ");
        const QAbstractItemView& lines = desk.table("lines");
        QVERIFY(lines.viewport()->rect().contains(lines.visualRect(lines.model()->index(row, 0))));
        takePicture(desk, "hottest-line");
    }

    void findTheBusiestThreadOfAServer()
    {
        compile("server");
        BackgroundProcess server;
        server.start("./server", QStringList{});
        QVERIFY(server.waitForReadyRead(60'000));
        Desk desk;
        desk.chooseTab("Attach to a process");
        desk.write(QString::number(server.processId()));
        desk.click("Attach");
        desk.waitUntilOpen();
        waitUntil("some work", [&] { return desk.model().snapshot()->range().length() > Second; });
        desk.press("Ctrl+R");
        desk.waitUntilFinished();

        desk.followFinding("The busiest of 4 threads, compactor");
        QCOMPARE(desk.column("threads", "Thread").value(0), "compactor");
        QCOMPARE(desk.table("threads").selectionModel()->selectedRows().value(0).row(), 0);
        QVERIFY(!server.waitForFinished(0) && server.state() == QProcess::Running);
    }

    void learnWhyAZoneWasLate()
    {
        compile("mixer", probeOptions());
        Desk desk;
        launch(desk, "./mixer", "Deadlines");
        QTRY_COMPARE_WITH_TIMEOUT(desk.textOf("overviewName"), "block", 60'000);
        desk.type("deadline", "20ms");
        desk.press("Return");

        // Other programs may make more of them late.
        QVERIFY(desk.column("misses", "Span").size() >= 6);
        const int cause = rowWith(desk.column("causes", "Culprit"), "zone load");
        Desk::clickRow(desk.table("causes"), cause);
        waitUntil("the reason", [&] { return desk.textOf("verdict").contains("in load"); });
        takePicture(desk, "late");
        Desk::doubleClickRow(desk.table("causes"), cause);
        const auto& canvas = desk.find<timeline::Canvas>();
        waitUntil("the late zone", [&] { return canvas.current().has_value(); });
        QVERIFY(canvas.current()->range.length() >= 30 * Millisecond);

        desk.press("F5");
        desk.waitUntilFinished();
        const Snapshot& again = *desk.model().snapshot();
        QCOMPARE(again.info().deadlines.at(again.findName("block").value()).limit, 20 * Millisecond);
        QCOMPARE(desk.window().findChildren<SessionPage*>().size(), 2);
    }

    void giveAShortProgramADeadlineAndRunItAgainLater()
    {
        writeFile("few.c", "#include <dwell/dwell.h>\nint main(void) { DWELL_ZONE(\"once\"); }");
        compile("few", probeOptions());
        Desk desk;
        launch(desk, "./few", "Deadlines");
        QTRY_COMPARE_WITH_TIMEOUT(desk.textOf("overviewName"), "once", 60'000);
        desk.chooseFromMenu({"Record", "Set a Deadline"});
        desk.write("20ms");
        desk.press("Return");
        QCOMPARE(requestLike(*desk.model().snapshot()).deadlines, "once=20ms");
    }

    void findWhatLeavesWorkersIdle()
    {
        compile("heat", {"-fopenmp"});
        Desk desk;
        launch(desk, "./heat", "Idle workers");
        QCOMPARE(desk.column("threads", "Thread").size(), 4);
        QCOMPARE(desk.column("idle", "Function").value(0), "checksum");
        takePicture(desk, "idle");
    }

    void exportResidencyForAPaper()
    {
        writeFile("phone.html", makeSystrace());
        Desk desk;
        desk.click("Open…");
        desk.chooseFile(QDir::current().filePath("phone.html"));
        desk.waitUntilOpen();
        desk.chooseTab("Frequency");
        const Plot& bars = desk.panel("residency-bars").findChild<PlotWidget*>()->plot();
        QCOMPARE(bars.parts.size(), 2);
        // The highest frequency comes first.
        const std::vector<double> little{100e6, 300e6, 200e6, 400e6};
        QVERIFY(std::ranges::equal(bars.parts[0].series[0].values, little, [](double found, double wanted) {
            return std::abs(found - wanted) < 1e3;
        }));
        takePicture(desk, "residency");

        desk.press("Ctrl+Shift+P");
        desk.write("residency pdf");
        desk.press("Return");
        desk.chooseFile(QDir::current().filePath("residency.pdf"));
        QTRY_VERIFY(QFile::exists("residency.pdf"));
        const QString pdf = QString::fromLatin1(contentOf("residency.pdf"));
        QVERIFY(pdf.startsWith("%PDF") && pdf.contains("/FontFile2") && !pdf.contains("/Subtype /Image"));
        const double points =
            QRegularExpression{R"(/MediaBox \[0 0 ([\d.]+))"}.match(pdf).captured(1).toDouble();
        QVERIFY(points > 6 * 72 && points <= 7 * 72);
    }

    void decideWhetherAChangeHelped()
    {
        compile("blur");
        Desk desk;
        launch(desk, "./blur 8", "Overview");
        desk.chooseTab("Compare");
        desk.click("Repeat Runs…");
        const CompareModel& first = desk.recordRuns();
        waitUntil("the runs before", [&] { return first.runsOf(CandidateSide).size() == 6; });
        const SidePaths before = first.pathsOf(CandidateSide);

        writeFile("blur.c", contentOf("blur.c").replace("Radius = 12", "Radius = 2"));
        compile("blur");
        desk.press("F5");
        const CompareModel& model = desk.recordRuns();
        waitUntil("the verdict", [&] { return model.isCurrent(); });
        QCOMPARE(model.pathsOf(BaseSide), before);
        QCOMPARE(desk.session().path(), model.pathsOf(CandidateSide).front() + "/run-01.dwell");
        // Noise may make some minor figure worse.
        QVERIFY2(desk.textOf("verdict").contains("better", Qt::CaseInsensitive),
                 qPrintable(desk.textOf("verdict")));
        takePicture(desk, "verdict");

        const SidePaths after = model.pathsOf(CandidateSide);
        const std::string path = desk.session().path();
        desk.press("Ctrl+W");
        desk.window().open(path);
        desk.waitUntilOpen();
        const CompareModel& reopened = desk.window().currentPage()->compareView()->model();
        QCOMPARE(reopened.pathsOf(BaseSide), before);
        QCOMPARE(reopened.pathsOf(CandidateSide), after);

        // The next change is judged against the last one, and more runs of it leave that base alone.
        desk.chooseTab("Compare");
        waitUntil("the comparison", [&] { return reopened.isCurrent(); });
        desk.press("F5");
        const CompareModel& next = desk.recordRuns();
        waitUntil("the next verdict", [&] { return next.isCurrent(); });
        QCOMPARE(next.pathsOf(BaseSide), after);
        desk.click("Repeat Runs…");
        QCOMPARE(desk.recordRuns().pathsOf(BaseSide), after);
    }

    void findEverythingAsItWasLeft()
    {
        const KnownSession known;
        Selection selection;
        TimeRange view;
        QList<int> sizes;
        {
            Desk desk;
            desk.open(known.file());
            desk.chooseTab("Timeline");
            auto& canvas = desk.find<timeline::Canvas>();
            Desk::drag(*canvas.viewport(), {500, 200}, {700, 200});
            desk.press("F");
            desk.press("M");
            desk.write("the stall");
            desk.press("Return");
            view = canvas.navigator().view();

            desk.chooseTab("Latency");
            Desk::clickRow(desk.table("zones"), 0);
            desk.panel("histogram").findChild<QComboBox*>()->setCurrentText("Linear");
            desk.chooseTab("Tail");
            auto* splitter =
                static_cast<QSplitter*>(desk.panel("zones").parentWidget()->parentWidget()->parentWidget());
            const QList<int> atFirst = splitter->sizes();
            Desk::drag(*splitter->handle(1), {300, 3}, {300, -60});
            sizes = splitter->sizes();
            selection = desk.model().selection();
            QVERIFY(sizes != atFirst && selection.range && selection.zone && view.length() < Second / 2);

            desk.press("Ctrl+Shift+S");
            desk.chooseFile(QDir::current().filePath("kept.dwell"));
            waitUntil("the copy", [&] { return desk.session().title() == "kept"; });
            desk.press("Ctrl+S");
            QVERIFY(!QApplication::activeModalWidget());
            desk.press("Ctrl+Q");
            QVERIFY(!desk.window().isVisible());
        }
        Desk desk;
        auto& recent = desk.find<QTreeWidget>("recent");
        Desk::doubleClickRow(recent,
                             recent.indexOfTopLevelItem(recent.findItems("kept", Qt::MatchExactly).value(0)));
        desk.waitUntilOpen();
        QCOMPARE(desk.model().selection(), selection);
        QCOMPARE(desk.panel("tail").findChild<PlotWidget*>()->plot().keyAxis.isLogarithmic, false);
        QTRY_COMPARE(
            static_cast<QSplitter*>(desk.panel("zones").parentWidget()->parentWidget()->parentWidget())
                ->sizes(),
            sizes);
        desk.chooseTab("Timeline");
        QCOMPARE(desk.find<timeline::Canvas>().navigator().view(), view);
        const std::map<Nanos, std::string> notes = notesOf(desk.model().snapshot()->info());
        QVERIFY(notes.size() == 1 && notes.begin()->second == "the stall" &&
                view.contains(notes.begin()->first));
    }

    void exploreTheExample()
    {
        QVERIFY(QFile::copy(QString::fromStdString(examplePath()), "dwell-example"));
        Desk desk;
        launch(desk, "./dwell-example", "Overview");
        takePicture(desk, "summary");
        desk.followFinding("were late for a deadline");
        const QStringList culprits = desk.column("causes", "Culprit");
        // Without perf events, or on a busy machine, the lock may not get the blame.
        Desk::doubleClickRow(desk.table("causes"),
                             culprits.join(' ').contains("stats") ? rowWith(culprits, "stats") : 0);
        desk.find<timeline::Canvas>();
        QVERIFY(desk.find<MissCard>().hasMiss());
        DWELL_CONTAINS(desk.textOf("verdict"), " late: it ");
        takePicture(desk, "timeline");
    }
};

DWELL_TEST(JobsTest);

} // namespace dwell::test

#include "JobsTest.moc"
