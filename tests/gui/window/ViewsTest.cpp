#include "app/gui/charts/PlotWidget.h"
#include "app/gui/timeline/TimelineView.h"
#include "app/gui/widgets/Widgets.h"
#include "tests/gui/window/Desk.h"
#include "tests/gui/window/KnownSession.h"
#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/TestRegistry.h"

#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <QTableView>
#include <QTextDocument>

namespace dwell::test {

class ViewsTest : public QObject {
    Q_OBJECT

    static PlotWidget& plotIn(Desk& desk, const QString& panel)
    {
        return *desk.panel(panel).findChild<PlotWidget*>();
    }

    static void drag(PlotWidget& plot, std::size_t from, std::size_t to)
    {
        Desk::drag(plot, plot.areaOfBar(from).center(), plot.areaOfBar(to).center());
    }

    static void clickHeader(Desk& desk, const QString& panel, int column)
    {
        const QHeaderView& header = *static_cast<QTableView&>(desk.table(panel)).horizontalHeader();
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                          {header.sectionViewportPosition(column) + header.sectionSize(column) / 2, 8});
    }

    const KnownSession m_known;
    const QString m_odd = QString::fromStdString(OddName);

private slots:
    void init() { Desk::forgetEverything(); }

    void tailOfTheHistogramLeadsToTheTimeline()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.chooseTab("Latency");
        PlotWidget& histogram = plotIn(desk, "histogram");
        QCOMPARE(histogram.plot().title, "Durations of decode");
        QStringList marks;
        for (const PlotMark& mark : histogram.plot().marks)
            marks.append(mark.label + (mark.isFaint ? "?" : ""));
        QCOMPARE(marks,
                 (QStringList{"p50 105 µs", "p90 109 µs", "p99 109 µs", "p99.9 800 µs?", "max 900 µs"}));

        const std::size_t bars = histogram.plot().barCount();
        drag(histogram, bars / 2, bars - 1);
        QCOMPARE(desk.model().selection().zone, desk.model().snapshot()->findName("decode"));
        QCOMPARE(desk.column("slowest", "Duration"), (QStringList{"900 µs", "800 µs", "700 µs"}));
        QCOMPARE(plotIn(desk, "histogram").plot().barCount(), bars);
        QCOMPARE(desk.column("zones", "Count"), (QStringList{"1,000", "10"}));
        desk.click("Show on the Timeline");
        desk.find<TimelineView>();

        desk.chooseTab("Latency");
        std::optional<SpanRef> shown;
        connect(&desk.model(), &SessionModel::spanRequested, this,
                [&](const SpanRef& span) { shown = span; });
        Desk::doubleClickRow(desk.table("slowest"), 2);
        desk.find<TimelineView>();
        QCOMPARE(shown->event.start, 750 * Millisecond);

        desk.click("zone decode");
        QVERIFY(!desk.model().selection().zone && desk.model().selection().durations);
        desk.chooseFromMenu({"Selection", "Undo"});
        QVERIFY(desk.model().selection().zone);
    }

    void oneOutlierInAMillionIsVisible()
    {
        SessionFixture fixture;
        const ThreadId thread = fixture.addThread("main");
        for (Nanos index = 0; index < 1'000'000; ++index)
            fixture.addZone(thread, 0, "step", {index * 200, index * 200 + 100});
        fixture.addZone(thread, 0, "step", {Second, Second + Millisecond});
        fixture.finish(2 * Second);
        Desk desk;
        desk.open(QString::fromStdString(fixture.path()));
        desk.chooseTab("Latency");
        for (const int scale : {0, 1}) {
            desk.panel("histogram").findChild<QComboBox*>()->setCurrentIndex(scale);
            PlotWidget& histogram = plotIn(desk, "histogram");
            QCOMPARE(histogram.plot().keyAxis.isLogarithmic, scale == 0);
            const QImage picture = histogram.grab().toImage();
            const QRect last = histogram.areaOfBar(histogram.plot().barCount() - 1);
            QCOMPARE(picture.pixelColor(last.left() + 1, last.bottom() - 3),
                     Theme::of(histogram.palette()).series);
        }
    }

    void tablesSortByValueAndGreyWeakPercentiles()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.chooseTab("Latency");
        Desk::clickRow(desk.table("zones"), 0);
        constexpr int Mean = 3;
        clickHeader(desk, "zones", Mean);
        const QStringList once = desk.column("zones", "Mean");
        clickHeader(desk, "zones", Mean);
        QCOMPARE(once, (QStringList{"107 µs", "2.00 ms"}));
        QCOMPARE(desk.column("zones", "Zone"), (QStringList{m_odd, "decode"}));
        QCOMPARE(desk.table("zones").selectionModel()->selectedRows().value(0).data(), "decode");

        constexpr int P99 = 8;
        const QAbstractItemModel& cells = *desk.table("zones").model();
        QVERIFY(cells.index(0, P99).data(Qt::ForegroundRole).isValid());
        QVERIFY(!cells.index(1, P99).data(Qt::ForegroundRole).isValid());

        Desk::clickRow(desk.table("zones"), 0);
        QCOMPARE(plotIn(desk, "histogram").plot().title, "Durations of " + m_odd);
        QCOMPARE(Qt::mightBeRichText(cells.index(0, 0).data(Qt::ToolTipRole).toString()), true);
        DWELL_CONTAINS(cells.index(0, 0).data(Qt::ToolTipRole).toString(), "&lt;b&gt;a&amp;b");
        desk.click("zone " + m_odd);
        QVERIFY(desk.model().selection() == Selection{});
    }

    void findingsLinkToTheirEvidence()
    {
        Desk desk;
        desk.open(m_known.file());
        QLabel* text = nullptr;
        for (QLabel* label : desk.panel("findings").findChildren<QLabel*>())
            text = label->textFormat() == Qt::RichText ? label : text;
        QVERIFY(text);
        QTextDocument rendered;
        rendered.setHtml(text->text());
        DWELL_CONTAINS(rendered.toPlainText(), m_odd);

        desk.window().resize(800, 500);
        rendered.setDefaultFont(text->font());
        rendered.setDocumentMargin(0);
        QTRY_VERIFY(text->width() < 400);
        rendered.setTextWidth(text->width());
        QTRY_VERIFY(text->height() >= rendered.size().height() &&
                    text->geometry().bottom() < text->parentWidget()->height());

        // The first link is that of the frames.
        text->setFocus(Qt::TabFocusReason);
        QTest::keyClick(text, Qt::Key_Tab);
        QTest::keyClick(text, Qt::Key_Return);
        QCOMPARE(desk.column("frames", "Frame"), QStringList{"slot"});
        QCOMPARE(plotIn(desk, "histogram").plot().scope, "100 frames, whole recording");
    }

    void viewsShareOneSelection()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.chooseTab("Threads");
        QCOMPARE(desk.column("threads", "Utilization"), (QStringList{"60.0%", "25.0%"}));
        const Plot& bars = plotIn(desk, "thread-bars").plot();
        QCOMPARE(bars.categories, (QStringList{"radio (100)", m_odd + " (101)"}));
        QCOMPARE(bars.series[0].values, (std::vector<double>{60, 25}));
        QCOMPARE(bars.series[1].values, (std::vector<double>{0, 25}));
        QCOMPARE(bars.series[2].values, (std::vector<double>{40, 50}));

        Desk::clickRow(desk.table("threads"), 1);
        desk.chooseTab("All states");
        PlotWidget& overTime = plotIn(desk, "utilization");
        QCOMPARE(overTime.plot().scope, "whole recording, thread " + m_odd + " (101)");
        QCOMPARE(overTime.plot().series[0].values[20], 1.0);
        QCOMPARE(overTime.plot().series[1].values[70], 1.0);
        drag(overTime, 40, 79);
        QVERIFY(desk.model().selection().range == (TimeRange{200 * Millisecond, 400 * Millisecond}));
        QCOMPARE(desk.column("threads", "Running"), (QStringList{"120 ms", "50.0 ms"}));

        desk.chooseTab("Latency");
        QCOMPARE(desk.column("zones", "Count"), QStringList{"2"});
        desk.chooseTab("Summary");
        desk.chooseTab("Messages");
        QCOMPARE(desk.column("messages", "Message"), QStringList{m_odd});
        desk.model().select({.range = TimeRange{0, Millisecond}});
        desk.click("Clear the Selection");
        QCOMPARE(desk.panel("messages").scope(), "whole recording");
    }

    void hiddenViewsComputeNothing()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.panel("findings");
        desk.panel("cpu");
        for (const Panel* panel : desk.window().findChildren<Panel*>())
            QVERIFY2(panel->isVisible() || panel->scope().isEmpty(), qPrintable(panel->objectName()));
    }

    void searchGoesToTheTimeline()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.type("search", "deco");
        QTest::keyClick(&desk.find<QLineEdit>("search"), Qt::Key_Return);
        desk.find<TimelineView>();
        QTRY_COMPARE(desk.model().selection().zone, desk.model().snapshot()->findName("decode"));
    }

    void aThousandThreadsScroll()
    {
        SessionFixture fixture;
        for (int index = 0; index < 1000; ++index) {
            const ThreadId thread = fixture.addThread("worker-" + std::to_string(index));
            fixture.builder()
                .lane(fixture.track(thread, Role::Running))
                .append({index * Millisecond, (index + 1) * Millisecond});
        }
        fixture.builder().addGap({.range = {0, Millisecond}, .lostEvents = 1234});
        fixture.finish(Second);
        Desk desk;
        desk.open(QString::fromStdString(fixture.path()));
        QCOMPARE(desk.textOf("lost"), "1,234 events lost");
        desk.chooseTab("Threads");
        QCOMPARE(desk.column("threads", "Thread").size(), 1000);
        desk.chooseTab("All states");
        QCOMPARE(plotIn(desk, "utilization").plot().valueAxis.title, "Threads awake");

        PlotWidget& bars = plotIn(desk, "thread-bars");
        QCOMPARE(bars.plot().scope, "whole recording; 1,234 events lost");
        bars.findChild<QScrollBar*>()->triggerAction(QScrollBar::SliderToMaximum);
        QVERIFY(bars.rect().contains(bars.areaOfBar(999)) && bars.areaOfBar(999).height() >= 10);
        drag(bars, 997, 999);
        QCOMPARE(desk.model().selection().threads,
                 (std::vector{ThreadId{997}, ThreadId{998}, ThreadId{999}}));
        QCOMPARE(desk.table("threads").selectionModel()->selectedRows().size(), 3);
    }

    void exportsWhatIsShown()
    {
        Desk desk;
        desk.open(m_known.file());
        desk.chooseTab("Latency");
        desk.panel("histogram");
        for (const QString format : {"png", "svg", "pdf", "csv"}) {
            desk.chooseFromMenu({"File", "Export", "Histogram", "Export as " + format.toUpper() + "…"});
            desk.chooseFile(desk.path("window." + format));
            QCOMPARE(
                runDwell({"chart", m_known.file(), "histogram", "-o", desk.path("command." + format)}).status,
                0);
        }
        QCOMPARE(contentOf(desk.path("window.csv")), contentOf(desk.path("command.csv")));
        QCOMPARE(QImage{desk.path("window.png")}, QImage{desk.path("command.png")});
        QVERIFY(contentOf(desk.path("window.svg")).contains("Durations of decode"));
        QVERIFY(contentOf(desk.path("window.pdf")).startsWith("%PDF"));

        QContextMenuEvent rightClick{QContextMenuEvent::Mouse, {200, 100}, {200, 100}};
        QCoreApplication::sendEvent(&plotIn(desk, "histogram"), &rightClick);
        auto& menu = desk.find<QMenu>();
        QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(menu.actions().last()).center());
        QCOMPARE(QGuiApplication::clipboard()->image().size(), QImage{desk.path("window.png")}.size());

        desk.chooseFromMenu({"File", "Export", "Zones", "Export as CSV…"});
        desk.chooseFile(desk.path("absent/zones.csv"));
        DWELL_CONTAINS(desk.answer("OK"), "absent");
    }

    void followsTheAppearance()
    {
        Desk desk;
        desk.open(m_known.file());
        for (const bool isDark : {true, false}) {
            desk.chooseFromMenu({"View", isDark ? "Dark Theme" : "Light Theme"});
            QTRY_COMPARE(plotIn(desk, "cpu").grab().toImage().pixelColor(1, 1).lightness() < 128, isDark);
        }
        QVERIFY(QRect(0, 0, 1024, 640).contains(QRect{{}, desk.window().minimumSizeHint()}));
    }
};

DWELL_TEST(ViewsTest);

} // namespace dwell::test

#include "ViewsTest.moc"
