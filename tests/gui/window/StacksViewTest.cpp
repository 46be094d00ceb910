#include "app/gui/charts/ChartFiles.h"
#include "app/gui/report/NamedCharts.h"
#include "app/gui/stacks/FlameWidget.h"
#include "app/gui/stacks/SourceFile.h"
#include "app/gui/timeline/Canvas.h"
#include "app/gui/timeline/SampleRow.h"
#include "core/model/FunctionNames.h"
#include "core/operators/stacks/SampleRuns.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/TestRegistry.h"

#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QXmlStreamReader>

#include <sys/stat.h>

namespace dwell::test {
namespace {

const std::string Solve = "void solve<int>(Grid<int>&)";

// One thread runs for 1.25 s. Samples cover the first second: 600 ms in dot, which solve inlines at line 2 of
// /gone/src/solve.cpp, then 300 ms in a function with an odd name, and 100 ms in main. It then waits in read.
struct SampledSession : SessionFixture {
    SampledSession()
    {
        const ThreadId thread = addThread("main");
        const StackId main = stack("_start;main");
        const ModuleId module = stacks().module({.path = "/bin/fixture"});
        const FileId file = stacks().file("/gone/src/solve.cpp");
        const SiteId site = stacks().addSite({.module = module,
                                              .frames = {{stacks().function(module, Solve), file, 2},
                                                         {stacks().function(module, "dot"), file, 1}}});
        const StackId dot = stacks().push(main, site);
        const StackId odd = stacks().push(main, stacks().siteOf(module, stacks().function(module, OddName)));
        for (Nanos index = 0; index < 1000; ++index)
            samples().addSample(thread, (index + 1) * Millisecond,
                                index < 600   ? dot
                                : index < 900 ? odd
                                              : main,
                                Millisecond);
        builder().lane(track(thread, Role::Running)).append({.start = 0, .end = 1250 * Millisecond});
        samples().addWait(thread, {1250 * Millisecond, 2 * Second}, stack("_start;main;read"));
        builder().info().wallClockStart = Second;
        data = finish(2 * Second);
    }

    QString file() const { return QString::fromStdString(path()); }
    FunctionId function(std::string_view name) const { return functionsNamed(*data->stacks(), name).front(); }

    SnapshotPtr data;
};

} // namespace

class StacksViewTest : public QObject {
    Q_OBJECT

    static FlameWidget& flameIn(Desk& desk) { return *desk.panel("flame").findChild<FlameWidget*>(); }

    QRect rectOf(FlameWidget& flame, std::initializer_list<std::string_view> names) const
    {
        std::vector<Label> path;
        for (const std::string_view name : names)
            path.push_back(name.empty() ? Label{Label::Unsampled} : Label::of(m_session.function(name)));
        Branches& branches = flame.flame().tree->branches;
        const BranchId id = branches.follow(path);
        return branches[id].depth == std::ssize(path) ? flame.rectOf(id) : QRect{};
    }

    int percentOf(FlameWidget& flame, std::initializer_list<std::string_view> names) const
    {
        return qRound(100.0 * rectOf(flame, names).width() / flame.viewport()->width());
    }

    const SampledSession m_session;

private slots:
    void init() { Desk::forgetEverything(); }

    void boxesAreChosenZoomedAndWalked()
    {
        Desk desk;
        desk.open(m_session.file());
        desk.chooseTab("Stacks");
        FlameWidget& flame = flameIn(desk);
        QCOMPARE(percentOf(flame, {"main", "solve", "dot"}), 48);
        QCOMPARE(percentOf(flame, {""}), 20);

        const QPoint solve = rectOf(flame, {"main", "solve"}).center();
        QTest::mouseClick(flame.viewport(), Qt::LeftButton, {}, solve);
        QCOMPARE(desk.model().selection().function, m_session.function("solve"));
        desk.chooseTab("Callers");
        QCOMPARE(desk.column("callers", "Function"), QStringList{"main"});
        desk.chooseTab("Callees");
        QCOMPARE(desk.column("callees", "Time"), QStringList{"600 ms"});
        QTest::mouseDClick(flame.viewport(), Qt::LeftButton, {}, solve);
        QCOMPARE(percentOf(flame, {"main", "solve", "dot"}), 100);
        desk.click("‹ Back");
        QCOMPARE(percentOf(flame, {"main", "solve", "dot"}), 48);

        QTest::keyClick(&flame, Qt::Key_Right);
        QCOMPARE(desk.model().selection().function, m_session.function(OddName));
        QTest::keyClick(&flame, Qt::Key_Up);
        QTest::keyClick(&flame, Qt::Key_Return);
        QCOMPARE(percentOf(flame, {"main", "solve"}), 60);
        desk.click("function main");
        QVERIFY(!desk.model().selection().function);

        desk.model().select({.range = TimeRange{500 * Millisecond + 1, 700 * Millisecond + 1}});
        QCOMPARE(percentOf(flameIn(desk), {"main", "solve"}), 50);
        QCOMPARE(desk.column("functions", "Self").first(2), (QStringList{"100 ms", "100 ms"}));
    }

    void optionsChangeTheGraphAndTheTrees()
    {
        Desk desk;
        desk.open(m_session.file());
        desk.chooseTab("Stacks");
        desk.type("function-search", "DOT");
        QCOMPARE(desk.textOf("matched"), "60.0% in 1 match");
        desk.click("Inverted");
        QCOMPARE(percentOf(flameIn(desk), {"dot", "solve", "main"}), 48);
        QCOMPARE(percentOf(flameIn(desk), {"main"}), 8);
        QCOMPARE(percentOf(flameIn(desk), {"main", "_start"}), 0);
        desk.click("In full");
        QCOMPARE(percentOf(flameIn(desk), {"main", "_start"}), 8);

        desk.chooseTab("Bottom-up");
        QCOMPARE(desk.column("bottom-up", "Time"), (QStringList{"600 ms", "300 ms", "100 ms", "250 ms"}));
        QTest::keyClick(&desk.table("bottom-up"), Qt::Key_Home);
        QCOMPARE(desk.model().selection().function, m_session.function("dot"));
        desk.find<QComboBox>().setCurrentText("Waiting");
        QCOMPARE(percentOf(flameIn(desk), {"read"}), 100);
        QCOMPARE(desk.column("bottom-up", "Time"), QStringList{"750 ms"});
    }

    void aFindingLeadsToItsFunctionOnTheTimeline()
    {
        Desk desk;
        desk.open(m_session.file());
        desk.followFinding("hottest function is dot");
        QCOMPARE(flameIn(desk).flame().selected, m_session.function("dot"));

        Desk::doubleClickRow(desk.table("functions"), 1);
        auto& canvas = desk.find<timeline::Canvas>();
        const FunctionId odd = m_session.function(OddName);
        waitUntil("the marks", [&] {
            return canvas.current() && canvas.scene().samples && canvas.scene().samples->marked == odd;
        });
        QCOMPARE(timeline::functionOf(*m_session.data, canvas.current()->span->event), odd);

        const timeline::Scene& scene = canvas.scene();
        const auto row =
            std::ranges::find(canvas.rows().rows, timeline::RowKind::Samples, &timeline::TrackRow::kind);
        const auto pointAt = [&](Nanos time) {
            return scene.rectOf(*row, scene.viewport.runOf({time, time})).center();
        };
        const QImage image = canvas.viewport()->grab().toImage();
        QCOMPARE(image.pixelColor(pointAt(750 * Millisecond)), canvas.look().theme.accent);
        QCOMPARE(image.pixelColor(pointAt(300 * Millisecond)), canvas.look().theme.grid);
        QCOMPARE(describe(*m_session.data, *canvas.hitAt(pointAt(300 * Millisecond))).title, "solve<…>");
    }

    void sourceIsFoundInAChosenFolder()
    {
        Desk desk;
        desk.open(m_session.file());
        desk.model().select({.function = m_session.function("solve")});
        desk.chooseTab("Stacks");
        desk.chooseTab("Source");
        QCOMPARE(desk.column("lines", "Source"), QStringList{" /gone/src/solve.cpp"});

        QDir{}.mkpath(desk.path("tree/src"));
        writeFile(desk.path("tree/src/solve.cpp"), "\xef\xbb\xbf"
                                                   "dot\r\n\tsolve <b>\r\n");
        desk.click("Folder…");
        desk.chooseFile(desk.path("tree"));
        QCOMPARE(desk.column("lines", "Source"), (QStringList{" dot", "     solve <b>"}));
        QCOMPARE(desk.column("lines", "Total"), (QStringList{"", "600 ms"}));
        QVERIFY(desk.textOf("source-warning").contains("newer than the recording"));

        QCOMPARE(::mkfifo(qPrintable(desk.path("pipe.cpp")), 0600), 0);
        QVERIFY(!findSource(desk.path("pipe.cpp"), {}));
    }

    void zonesStandInForMissingSamples()
    {
        const KnownSession known;
        Desk desk;
        desk.open(known.file());
        desk.chooseTab("Stacks");
        QCOMPARE(desk.column("top-down", "Calls"), (QStringList{"1,000", "10"}));
        desk.find<QComboBox>().setCurrentText("CPU time");
        QVERIFY(!flameIn(desk).isVisible());
    }

    void chartsKeepNamesAsText()
    {
        const QTemporaryDir folder;
        const auto chart = makeChart("flame", m_session.data, {}, {.isInFull = true});
        exportChart(*chart, folder.filePath("f.svg").toStdString());
        QXmlStreamReader svg{contentOf(folder.filePath("f.svg"))};
        QStringList texts;
        while (svg.readNext() != QXmlStreamReader::EndDocument && !svg.hasError())
            texts.append(svg.text().toString());
        QVERIFY(!svg.hasError() && texts.contains(QString::fromStdString(OddName)) &&
                texts.contains("Not sampled"));
        const Table table = chart->chartTable();
        QCOMPARE(table.cell(3, "function"), Cell{Solve});
        QCOMPARE(table.cell(3, "total_ns"), Cell{600 * Millisecond});
    }

    void boxesFollowPixels()
    {
        SessionFixture wide;
        const ThreadId thread = wide.addThread("main");
        for (int index = 0; index < 20'000; ++index)
            wide.samples().addSample(thread, index, wide.stack("main;f" + std::to_string(index) + ";leaf"),
                                     index == 0 ? 20'000 : 1);
        const Profile profile = profileOf(*wide.finish(Second), {}, CostKind::Cpu, Grouping::Together, {});
        Branches branches{profile.tree, profile.table(), {}};
        const FlameRows rows = layOutFlame(branches, BranchId::Root, 1000);
        QCOMPARE(rows[2].size(), 2U);
        QCOMPARE(rows[2][1].run, (timeline::Run{500, 1000}));
        QCOMPARE(rows[2][1].narrowCount, 19'999U);
        QCOMPARE(rows[3].size(), 1U);
    }
};

DWELL_TEST(StacksViewTest);

} // namespace dwell::test

#include "StacksViewTest.moc"
