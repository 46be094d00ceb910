#include "app/gui/charts/PlotWidget.h"
#include "app/gui/timeline/Hit.h"
#include "app/gui/timeline/TimelineView.h"
#include "app/gui/views/TreeModel.h"
#include "app/gui/widgets/Widgets.h"
#include "core/builders/MetricBuilder.h"
#include "core/builders/RequestBuilder.h"
#include "core/model/Controls.h"
#include "tests/gui/window/Desk.h"
#include "tests/support/Errors.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"
#include "tests/support/Users.h"

#include <QAbstractItemModelTester>
#include <QSpinBox>
#include <QTreeView>

namespace dwell::test {

class MetricsViewTest : public QObject {
    Q_OBJECT

    static const Plot& plotIn(Desk& desk, const QString& panel)
    {
        return desk.panel(panel).findChild<PlotWidget*>()->plot();
    }

    static TreeModel& treeOf(Desk& desk)
    {
        return *static_cast<TreeModel*>(desk.panel("metrics").findChild<QTreeView*>()->model());
    }

    static std::optional<std::size_t> rowOf(const TreeModel& tree, const QString& pathEnd)
    {
        for (std::size_t row = 0; row < tree.table().rows.size(); ++row) {
            if (tree.pathOf(row).endsWith(pathEnd))
                return row;
        }
        return std::nullopt;
    }

    static QString shown(Desk& desk, const QString& pathEnd, const char* column)
    {
        const TreeModel& tree = treeOf(desk);
        const std::optional<std::size_t> row = rowOf(tree, pathEnd);
        return row ? tree.indexOfRow(*row)
                         .siblingAtColumn(int(tree.table().columnOf(column)))
                         .data()
                         .toString()
                   : "no row";
    }

    static void clickLine(Desk& desk, const QString& pathEnd)
    {
        const QModelIndex index = treeOf(desk).indexOfRow(rowOf(treeOf(desk), pathEnd).value());
        auto& view = desk.find<QTreeView>();
        view.scrollTo(index);
        QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    }

    SessionFixture m_session;

private slots:
    // Three seconds. In second n, "disk" writes 4 KiB n times. Of 20 requests, the last waits long for its
    // device.
    void initTestCase()
    {
        SessionBuilder& builder = m_session.builder();
        const ThreadId thread = m_session.addThread("main");
        const MetricKey writes{builder.intern("disk"), builder.intern("write"), MetricType::Throughput, 7};
        builder.info().nodes[writes.node] = {builder.intern("storage")};
        MetricBuilder metrics{builder, thread};
        for (std::int64_t second = 1; second <= 3; ++second) {
            metrics.add(writes, {second, second * 4096, 4096, 4096});
            metrics.flush((second - 1) * Second);
        }
        RequestBuilder requests{builder};
        const NameId read = builder.intern("read");
        for (std::uint64_t key = 0; key < 20; ++key) {
            const auto start = Nanos(key) * 100 * Millisecond;
            requests.add({start, 0, key, read, {}, thread, Stamp::Begin});
            requests.add({start, 0, key, read, builder.intern("queued"), thread, Stamp::Step});
            requests.add({start + Millisecond, 0, key, read, builder.intern("device"), thread, Stamp::Step});
            requests.add({start + (key == 19 ? 41 : 2) * Millisecond, 0, key, read, {}, thread, Stamp::End});
        }
        requests.finish(0);
        for (Nanos start = 0; const char* tag : {"DL", "DL", "UL"}) {
            start += 100;
            builder.lane(m_session.track(thread, Role::Zones))
                .append({start, start + 50, builder.intern("slot"), builder.intern(tag), 20});
            m_session.addZone(thread, 1, "decode", {start + 10, start + 30});
        }
        m_session.finish(3 * Second);
    }

    void init() { Desk::forgetEverything(); }

    void showsAPeriodBesideTheTotals()
    {
        Desk desk;
        desk.open(m_session.path().c_str());
        desk.chooseTab("Metrics");
        const QAbstractItemModelTester tester{&treeOf(desk)};
        const QString row = "Top\nstorage\ndisk\nwrite [7]";
        QCOMPARE(shown(desk, row, "period_count"), "3");
        QCOMPARE(shown(desk, row, "cumulative_sum"), "24.0 KiB");
        QCOMPARE(plotIn(desk, "rate").series.at(0).values.at(10), 2 * 4096 / 0.1);
        QCOMPARE(plotIn(desk, "buckets").categories, {"4,096"});

        desk.click("‹ Earlier");
        QCOMPARE(shown(desk, row, "period_count"), "2");
        QCOMPARE(shown(desk, row, "cumulative_count"), "3");
        desk.model().select({});

        clickLine(desk, "read");
        QCOMPARE(shown(desk, "(whole) [0]", "cumulative_max"), "41.0 ms");
        const Plot& steps = plotIn(desk, "request-steps");
        QCOMPARE(steps.series.at(1).name, "device");
        QCOMPARE(steps.series.at(1).values.at(0), (19 + 40) / 20.0 * Millisecond);
    }

    void aPauseIsHatchedAndHasNoRate()
    {
        SessionFixture session;
        SessionBuilder& builder = session.builder();
        MetricBuilder metrics{builder, session.addThread("main")};
        metrics.add({builder.intern("disk"), builder.intern("write"), MetricType::Throughput}, {1, 8, 8, 8});
        metrics.flush(0);
        builder.lane(session.track(Role::Controls, Shape::Marks))
            .appendWithFields({Second / 2, Second / 2, builder.intern("disk")},
                              {ControlChange::Switch, ControlTarget::Node, 1});
        const Plot plot = ratePlot(*session.finish(Second), {}, {}, {});
        QVERIFY((plot.unknown == std::vector<TimeRange>{{Second / 2, Second}}));
        QCOMPARE(plot.table.rows.at(4).cells.back(), Cell{0.0});
        QCOMPARE(plot.table.rows.at(5).cells.back(), Cell{});
    }

    void theSlowestRequestIsFoundOnTheTimeline()
    {
        Desk desk;
        desk.open(m_session.path().c_str());
        desk.chooseTab("Latency");
        desk.chooseTab("Requests");
        QCOMPARE(desk.column("requests", "Count"), (QStringList{"20", "20", "20"}));
        QTRY_COMPARE(plotIn(desk, "histogram").title, "Durations of read");
        desk.chooseTab("Slowest");
        QCOMPARE(desk.column("slowest_requests", "Key").front(), "19");
        std::optional<SpanRef> found;
        connect(&desk.model(), &SessionModel::spanRequested, this,
                [&](const SpanRef& span) { found = span; });
        Desk::doubleClickRow(desk.table("slowest_requests"), 0);
        desk.find<TimelineView>();
        QCOMPARE(found.value().event.duration(), 41 * Millisecond);

        const Snapshot& data = *desk.model().snapshot();
        const timeline::Rows rows = timeline::rowsOf(data, {}, 16);
        const LaneId steps = data.lanesOf(data.tracksWith(Role::RequestSteps).at(0)).front();
        QCOMPARE(rows.find(steps)->top, rows.find(found->lane)->bottom());
        const auto facts =
            timeline::describe(data, timeline::hitOf(data, {steps, 39, eventAt(data, steps, 39)})).facts;
        QCOMPARE(facts.back().value, "41.0 ms");
    }

    void groupsAndFiltersZonesByTagAndParent()
    {
        Desk desk;
        desk.open(m_session.path().c_str());
        desk.chooseTab("Latency");
        desk.chooseTab("By parent");
        QCOMPARE(desk.column("nested", "Zone"), (QStringList{"slot", "    decode"}));
        desk.chooseTab("By tag");
        QCOMPARE(desk.column("tags", "Count"), (QStringList{"2", "2", "1", "1"}));
        Desk::clickRow(desk.table("tags"), 3);
        QCOMPARE(desk.model().selection().tag, desk.model().snapshot()->findName("UL"));
        desk.chooseTab("Zones");
        QCOMPARE(desk.column("zones", "Count"), (QStringList{"1", "1"}));
    }

    void controlsALiveProgram()
    {
        BackgroundProcess target;
        target.start(targetProgram("steered"), {});
        const auto doRounds = [&](const QByteArray& count) {
            target.write(count + '\n');
            waitUntil("the target's answer", [&] { return target.canReadLine(); });
            target.readLine();
        };
        waitUntil("the target", [&] { return target.canReadLine(); });
        const QString pid = target.readLine().trimmed();

        Desk desk;
        desk.chooseTab("Attach to a process");
        desk.type("processSearch", pid);
        QTRY_VERIFY(desk.find<CodeBox>("commandLine").code().endsWith(pid));
        desk.click("Attach");
        desk.waitUntilOpen();
        doRounds("5");
        desk.chooseTab("Metrics");
        waitUntil("the first calls", [&] { return shown(desk, "disk\nreads", "cumulative_count") == "5"; });

        clickLine(desk, "Top\ndisk");
        desk.click("Switch Off");
        doRounds("100");
        desk.click("Switch On");
        doRounds("2");
        waitUntil("the later calls",
                  [&] { return shown(desk, "Metrics\ndepth", "cumulative_count") == "107"; });
        QCOMPARE(shown(desk, "disk\nwrites", "cumulative_count"), "7");

        desk.click("Reset Totals");
        doRounds("1");
        waitUntil("the last call",
                  [&] { return shown(desk, "Metrics\ndepth", "cumulative_count") == "108"; });
        QCOMPARE(shown(desk, "disk\nwrites", "cumulative_count"), "1");

        clickLine(desk, "Metrics\ndepth");
        desk.find<QSpinBox>("sampling").setValue(50);
        waitUntil("the ratio", [&] { return shown(desk, "Metrics\ndepth", "state") == "1 in 50"; });
        desk.click("Stop");
        desk.waitUntilFinished();
    }
};

DWELL_TEST(MetricsViewTest);

} // namespace dwell::test

#include "MetricsViewTest.moc"
