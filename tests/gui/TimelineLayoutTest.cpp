#include "app/gui/timeline/Hit.h"
#include "app/gui/timeline/Navigator.h"
#include "app/gui/timeline/TimelineView.h"
#include "storage/session/SessionReader.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QPainter>
#include <QTest>

#include <random>

using namespace dwell;
using namespace dwell::timeline;
using dwell::test::SessionFixture;

namespace {

constexpr int Line = 20;

// All rows, with the plot at the origin.
Scene sceneOf(const SnapshotPtr& data, TimeRange range, int columns = 1000)
{
    const Rows rows = rowsOf(*data, {.others = false}, Line);
    Scene scene{data, {0, 0, columns, rows.height()}, 0, {range, columns}};
    scene.rows = layOut(*data, rows, rows.rows, scene.viewport, 1);
    return scene;
}

const RowLayout& rowOf(const Scene& scene, RowKind kind, int skip = 0)
{
    for (const RowLayout& layout : scene.rows) {
        if (layout.row.kind == kind && skip-- == 0)
            return layout;
    }
    throw std::logic_error{"no such row"};
}

Hit hitIn(const Scene& scene, const RowLayout& layout, int column)
{
    return hitAt(scene, {column, layout.row.top + 1}, 3).value();
}

std::string factOf(const Details& details, std::string_view label)
{
    const auto found = std::ranges::find(details.facts, label, &Fact::label);
    return found == details.facts.end() ? "absent" : found->value;
}

QStringList labelsOf(const Axis& axis)
{
    QStringList labels{QString::fromStdString(axis.base)};
    for (const Tick& tick : axis.ticks)
        labels << QString::fromStdString(tick.label);
    return labels;
}

} // namespace

class TimelineLayoutTest : public QObject {
    Q_OBJECT

private slots:
    void axisCountsFromTheStartOfTheSession()
    {
        constexpr Nanos Zero = 987'654'321'012;
        const auto labels = [](TimeRange offsets) {
            return labelsOf(axisOf({{Zero + offsets.begin, Zero + offsets.end}, 400}, Zero, 100));
        };
        QCOMPARE(labels({0, 2 * Second}), (QStringList{"", "0", "0.5 s", "1.0 s", "1.5 s"}));
        QCOMPARE(labels({12'345'678'010, 12'345'678'400}),
                 (QStringList{"12.345 678 s +", "100 ns", "200 ns", "300 ns"}));
        QCOMPARE(labels({0, 24 * 3600 * Second}), (QStringList{"", "0", "10:00:00", "20:00:00"}));
    }

    void aFlagLeavesATimeOnTheAxisWholeOrHidesIt()
    {
        const Look look = paperLook(1);
        const QSize size{look.textHeight * 8, 100};
        SessionFixture fixture;
        // The only label is that of 500 ms.
        const Scene scene{fixture.finish(Second),
                          plotOf(size, 1, look),
                          0,
                          {{470 * Millisecond, 580 * Millisecond}, size.width()}};
        const auto pictureWith = [&](const std::vector<Flag>& flags) {
            QImage image{size, QImage::Format_RGB32};
            image.fill(look.theme.background);
            QPainter painter{&image};
            TextCache texts;
            Surface surface{painter, look, texts};
            paintLabels(surface, scene, flags);
            return image;
        };
        const QImage whole = pictureWith({});
        QImage blank = whole;
        blank.fill(look.theme.background);
        QVERIFY(whole != blank);

        int hidden = 0;
        for (int x = 0; x < size.width(); ++x) {
            const QImage picture = pictureWith({{{x, scene.plot.top() / 2}, "A", look.theme.background}});
            QVERIFY2(picture == whole || picture == blank, qPrintable(QString::number(x)));
            hidden += picture == blank ? 1 : 0;
        }
        QVERIFY(hidden > 0 && hidden < size.width());
    }

    void viewStaysInTheSessionAndKeepsItsAnchor()
    {
        Navigator navigator;
        navigator.setBounds({1000, 9000}, false);
        navigator.zoom(0.25, 3000);
        QCOMPARE(navigator.view(), (TimeRange{2500, 4500}));
        navigator.pan(100);
        QCOMPARE(navigator.view(), (TimeRange{7000, 9000}));
        navigator.zoom(1e-9, 8000);
        QCOMPARE(navigator.view().length(), Navigator::ShortestView);
        navigator.zoom(1e30, 8000);
        QCOMPARE(navigator.view(), (TimeRange{1000, 9000}));
    }

    void boxesAccountForEveryEventAtEveryZoom()
    {
        std::minstd_rand random{7};
        SessionFixture fixture;
        const ThreadId thread = fixture.addThread("main");
        std::vector<TimeRange> zones;
        for (Nanos time = 0; zones.size() < 30'000; time = zones.back().end) {
            time += Nanos(random() % (1U << random() % 16));
            zones.push_back({time, time + Nanos(1 + random() % (1U << random() % 16))});
            fixture.addZone(thread, 0, "zone", zones.back());
        }
        const SnapshotPtr data = fixture.finish(0);

        for (Nanos length = data->range().length(); length > 100; length /= 3) {
            const Nanos begin = Nanos(random()) % (data->range().length() - length + 1);
            const Scene scene = sceneOf(data, {begin, begin + length}, 500);
            const std::vector<Box>& boxes = rowOf(scene, RowKind::Spans).boxes;
            int reached = 0;
            for (const Box& box : boxes) {
                QVERIFY(box.run.left >= reached && box.run.width() > 0);
                reached = box.run.right;
                const auto first = std::ranges::lower_bound(zones, box.range.begin, {}, &TimeRange::begin);
                const auto last = std::ranges::upper_bound(zones, box.range.end, {}, &TimeRange::end);
                QCOMPARE(box.count, last - first);
                QCOMPARE(box.longest,
                         std::ranges::max_element(first, last, {}, &TimeRange::length)->length());
                QVERIFY(std::abs(box.run.left - std::max(scene.viewport.xOf(box.range.begin), 0.0)) <= 3);
            }
            for (const TimeRange zone : zones) {
                const auto box = std::ranges::lower_bound(boxes, zone.end, {},
                                                          [](const Box& each) { return each.range.end; });
                QVERIFY(!scene.viewport.range.overlaps(zone) ||
                        (box != boxes.end() && box->range.contains(zone)));
            }
        }
    }

    void oneSlowZoneAmongAMillionIsMarkedAndHit()
    {
        SessionFixture fixture;
        LaneWriter& lane = fixture.builder().lane(fixture.track(fixture.addThread("main"), Role::Zones));
        const NameId name = fixture.builder().intern("step");
        for (Nanos index = 0; index < 1'000'000; ++index)
            lane.append({index * 1000,
                         index * 1000 + (index == 700'500  ? 900
                                         : index < 500'000 ? 50
                                                           : 100),
                         name});
        const SnapshotPtr data = fixture.finish(Second);

        const Scene scene = sceneOf(data, {0, Second});
        const RowLayout& row = rowOf(scene, RowKind::Spans);
        QCOMPARE(std::ranges::count(row.boxes, true, &Box::isOutlier), 1);
        QCOMPARE(hitIn(scene, row, 702).span->index, 700'500);
        const auto busyShare = [](const Box& box) {
            return qRound(100.0 * double(box.busy) / double(box.range.length()));
        };
        QCOMPARE(busyShare(row.boxes.front()), 5);
        QCOMPARE(busyShare(row.boxes.back()), 10);
    }

    void searchByNameSkipsLanesWithoutIt()
    {
        SessionFixture fixture;
        const ThreadId thread = fixture.addThread("main");
        constexpr Nanos Count = 5 * DigestSize + 100;
        for (Nanos index = 0; index < Count; ++index)
            fixture.addZone(thread, 0, index == 3 * DigestSize + 5 || index == Count - 1 ? "rare" : "usual",
                            {index * 10, index * 10 + 5});
        fixture.finish(0);

        const SessionReader reader{fixture.path()};
        const SnapshotPtr data = reader.snapshot();
        const std::vector lanes{data->lanesOf(data->tracksOf(thread).front()).front()};
        const Picks picks = findPicks(*data, {.zone = data->findName("rare")}, lanes, data->range(), 1, {});
        const auto zoneAt = [](Nanos index) { return TimeRange{index * 10, index * 10 + 5}; };
        QCOMPARE(picks.at(lanes.front()), (std::vector{zoneAt(3 * DigestSize + 5), zoneAt(Count - 1)}));
        QCOMPARE_LE(reader.chunksDecoded(), std::int64_t{FanOut} + 2);
    }

    void unfinishedZonesAndLossAreMarked()
    {
        SessionFixture fixture;
        const ThreadId thread = fixture.addThread("main");
        const ThreadId other = fixture.addThread("other");
        fixture.addZone(thread, 0, "done", {0, 100});
        fixture.addZone(other, 0, "done", {0, 100});
        const TrackId track = fixture.track(thread, Role::Zones);
        fixture.builder().setOpenSpans(track, {{track, 0, {600, 1000, fixture.builder().intern("hang")}}});
        fixture.builder().addGap({.thread = thread, .range = {200, 300}, .lostEvents = 1234});
        const Scene scene = sceneOf(fixture.finish(1000), {0, 1000});

        const RowLayout& row = rowOf(scene, RowKind::Spans);
        QCOMPARE(row.boxes.back().kind, Box::Unfinished);
        QCOMPARE(row.boxes.back().run, (Run{600, 1000}));
        const Details open = describe(*scene.data, hitIn(scene, row, 800));
        QCOMPARE(open.title, "hang (unfinished)");
        QCOMPARE(factOf(open, "Duration"), "at least 400 ns");
        QCOMPARE(neighbourOf(*scene.data, hitIn(scene, row, 50), Direction::Forward)->kind, Hit::OpenSpan);

        QCOMPARE(row.lost, (std::vector<Run>{{200, 300}}));
        QVERIFY(factOf(describe(*scene.data, hitIn(scene, row, 250)), "Cause").starts_with("1,234 events"));
        QVERIFY(rowOf(scene, RowKind::Spans, 1).lost.empty());
        QCOMPARE(rowOf(scene, RowKind::States).states.front().unknown, 1.0F);
    }

    void exactStatesAreIntervalsAndPolledOnesAreShares()
    {
        SessionFixture fixture;
        const ThreadId exact = fixture.addThread("exact");
        const ThreadId polled = fixture.addThread("polled");
        SessionBuilder& builder = fixture.builder();
        builder.lane(fixture.track(exact, Role::Runnable))
            .append({.start = 100, .end = 200, .value = Value(polled)});
        builder.lane(fixture.track(exact, Role::Running)).append({.start = 200, .end = 500, .value = 3});
        builder.addGap({.source = Source::Switches, .thread = exact, .range = {800, 900}});
        builder.lane(fixture.track(polled, Role::Running, Shape::Amounts)).addAmount({0, 400}, 100);
        const Scene scene = sceneOf(fixture.finish(1000), {0, 1000});
        const Snapshot& data = *scene.data;

        const RowLayout& intervals = rowOf(scene, RowKind::States);
        QVERIFY(!intervals.isEstimate);
        QCOMPARE(factOf(describe(data, hitIn(scene, intervals, 150)), "Woken by"), "polled (101)");
        QCOMPARE(factOf(describe(data, hitIn(scene, intervals, 300)), "CPU"), "3");
        std::vector<std::pair<Hit::Kind, Nanos>> ends;
        for (std::optional<Hit> hit = hitIn(scene, intervals, 5); hit;
             hit = neighbourOf(data, *hit, Direction::Forward))
            ends.emplace_back(hit->kind, hit->range.end);
        QCOMPARE(ends, (decltype(ends){{Hit::Sleeping, 100},
                                       {Hit::Runnable, 200},
                                       {Hit::Running, 500},
                                       {Hit::Sleeping, 800},
                                       {Hit::Unknown, 900},
                                       {Hit::Sleeping, 1000}}));

        const RowLayout& shares = rowOf(scene, RowKind::States, 1);
        QVERIFY(shares.isEstimate);
        QCOMPARE(shares.states.front().run, (Run{0, 400}));
        QCOMPARE(shares.states.front().running, 0.25F);
        const Details details = describe(data, hitIn(scene, shares, 50));
        QCOMPARE(factsOf(*details.times, details.isEstimate).front().value, "about 100 ns (25.0%)");
    }

    void graphsHoldLevelsAndKeepSpikes()
    {
        SessionFixture fixture;
        LaneWriter& plot = fixture.builder().lane(fixture.track(Role::Plot, Shape::Levels, "depth"));
        plot.addLevel(100 * Millisecond, 2);
        plot.addLevel(600 * Millisecond + 1, 90);
        plot.addLevel(600 * Millisecond + 2, -3);
        fixture.builder()
            .lane(fixture.track(Role::ProcessCpu, Shape::Amounts))
            .addAmount({0, Second / 2}, 3 * Second / 4);
        const SnapshotPtr data = fixture.finish(Second);

        const Scene whole = sceneOf(data, {0, Second});
        const RowLayout& levels = rowOf(whole, RowKind::Levels);
        QVERIFY(!hitAt(whole, {50, levels.row.top}, 3));
        QCOMPARE(hitIn(whole, levels, 599).text, "2");
        QCOMPARE(hitIn(whole, levels, 600).text, "-3 to 90");
        QCOMPARE(hitIn(whole, levels, 999).text, "-3");
        const Scene between = sceneOf(data, {200 * Millisecond, 300 * Millisecond});
        QCOMPARE(hitIn(between, rowOf(between, RowKind::Levels), 0).text, "2");

        const RowLayout& cpu = rowOf(whole, RowKind::Rate);
        QCOMPARE(cpu.steps.front().high, 150.0);
        QCOMPARE(cpu.ceiling, 200.0);
    }

    void manyProcessesStartFoldedAndExportsSayWhatIsLeftOut()
    {
        SessionFixture fixture;
        ThreadId last{};
        for (int pid = 1000; pid < 11'000; ++pid)
            last = fixture.builder().addThread(
                {.process = fixture.builder().addProcess({.pid = pid, .name = "cc"}), .tid = pid});
        const SnapshotPtr data = fixture.finish(Second);

        const Rows rows = rowsOf(*data, {}, Line);
        QCOMPARE(rows.sections.size(), 10'001U + 3);
        QCOMPARE(rows.between(2500, 3000).size(), 500U / (Line * 5 / 4));
        QVERIFY(makeTimelineChart(data, {})->chartScope().contains("more tracks"));
        const Table table = makeTimelineChart(data, {.threads = {last}})->chartTable();
        QCOMPARE(table.rows.size(), 1U);
        QCOMPARE(table.cell(0, "unknown_percent"), Cell{100.0});
    }

    void chartShowsTheSelectedRangeAndThreads()
    {
        SessionFixture fixture;
        const ThreadId thread = fixture.addThread("main");
        fixture.addZone(thread, 0, "early", {0, 1000});
        fixture.addZone(thread, 0, "late", {5000, 9000});
        fixture.addZone(fixture.addThread("other"), 0, "elsewhere", {5000, 9000});
        const auto chart = makeTimelineChart(fixture.finish(10'000),
                                             {.range = TimeRange{4000, 10'000}, .threads = {thread}});

        const Table table = chart->chartTable();
        QCOMPARE(table.rows.size(), 2U);
        QCOMPARE(table.cell(0, "name"), Cell{"late"});
        QCOMPARE(table.cell(0, "start_ns"), Cell{std::int64_t{5000}});

        QImage image{chart->chartSize(), QImage::Format_RGB32};
        QPainter painter{&image};
        chart->paintChart(painter, image.rect());
        const auto shows = [&](std::string_view name) {
            for (int y = 0; y < image.height(); ++y) {
                if (image.pixel(image.width() * 2 / 3, y) == Theme::paper().spanColor(name).rgb())
                    return true;
            }
            return false;
        };
        QVERIFY(shows("late"));
        QVERIFY(!shows("elsewhere"));
    }
};

DWELL_TEST(TimelineLayoutTest);
#include "TimelineLayoutTest.moc"
