#include "core/live/Periods.h"
#include "core/live/RunningTotals.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

#include <random>

using namespace dwell;
using namespace dwell::test;

namespace {

void addChange(SessionFixture& session, Nanos time, ControlChange::Kind kind, std::int64_t value = 0)
{
    session.builder()
        .lane(session.track(Role::Controls, Shape::Marks))
        .appendWithFields({time, time}, {kind, ControlTarget::Everything, value});
}

QList<Nanos> endsOf(const Periods& periods)
{
    QList<Nanos> ends;
    for (std::size_t index = 0; index < periods.count(); ++index)
        ends << periods[index].end / Millisecond;
    return ends;
}

std::int64_t figureOf(const PeriodFigures& figures, std::string_view key)
{
    return std::get<std::int64_t>(figures.zones.cell(0, key));
}

} // namespace

class PeriodsTest : public QObject {
    Q_OBJECT

private slots:
    void followsTheSettingWithoutGaps()
    {
        SessionFixture session;
        Periods periods;
        addChange(session, 1300 * Millisecond, ControlChange::Period, 200 * Millisecond);
        periods.follow(*session.commit(1700 * Millisecond));
        QCOMPARE(endsOf(periods), (QList<Nanos>{1000, 1400, 1600}));
        addChange(session, 1750 * Millisecond, ControlChange::Period, 2 * Second);
        periods.follow(*session.finish(3650 * Millisecond));
        QCOMPARE(endsOf(periods), (QList<Nanos>{1000, 1400, 1600, 3600, 3650}));
        QVERIFY(periods.isOver());
    }

    void countsALateZoneOnce()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("worker");
        RunningTotals totals;
        session.addZone(thread, 0, "work", {10, 20});
        QCOMPARE(figureOf(totals.report(*session.commit(Second), {0, Second}).period, "count"), 1);
        session.addZone(thread, 0, "work", {30, 40});
        session.addZone(thread, 0, "work", {50, Second + 50});
        const PeriodReport report = totals.report(*session.finish(2 * Second), {Second, 2 * Second});
        QCOMPARE(figureOf(report.period, "count"), 2);
        QCOMPARE(figureOf(report.cumulative, "total_ns"), Second + 20);
    }

    void agreesWithSortingWhicheverWayItPages()
    {
        constexpr Nanos Reset = 1234 * Millisecond;
        SessionFixture session;
        const ThreadId thread = session.addThread("worker");
        std::mt19937_64 random{7};
        std::vector<TimeRange> zones{{0, 100}};
        while (zones.back().end < 4 * Second)
            zones.push_back({zones.back().end, zones.back().end + 100 * Nanos(1 + random() % 200)});
        for (const TimeRange zone : zones)
            session.addZone(thread, 0, "work", zone);
        addChange(session, Reset, ControlChange::Reset);
        const SnapshotPtr data = session.finish(5 * Second);

        RunningTotals totals;
        for (const Nanos page : {0, 1, 3, 2, 2, 0, 3}) {
            const TimeRange period{page * Second, (page + 1) * Second};
            const PeriodReport report = totals.report(*data, period);
            const TimeRange sinceReset{page == 0 ? 0 : Reset, period.end};
            for (const auto& [figures, range] :
                 {std::pair{&report.period, period}, std::pair{&report.cumulative, sinceReset}}) {
                std::vector<Nanos> durations;
                for (const TimeRange zone : zones) {
                    if (range.contains(zone.end))
                        durations.push_back(zone.length());
                }
                std::ranges::sort(durations);
                QCOMPARE(figureOf(*figures, "count"), std::ssize(durations));
                QCOMPARE(figureOf(*figures, "p50_ns"), durations[(durations.size() - 1) / 2]);
            }
        }
    }
};

DWELL_TEST(PeriodsTest);
#include "PeriodsTest.moc"
