#include "core/analyses/RowOrder.h"
#include "core/analyses/misses/MissTables.h"
#include "core/analyses/probe/PointTables.h"
#include "core/base/Error.h"
#include "core/lanes/Memo.h"
#include "core/live/RunningTotals.h"
#include "core/operators/spans/ZoneGroups.h"
#include "storage/export/TableFormats.h"
#include "storage/session/SessionReader.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QTest>

#include <future>
#include <random>

using namespace dwell;
using namespace dwell::test;

namespace {

// Each job holds four zones, whose durations vary too much for a digest. One job in 500 is late.
void addJobs(SessionFixture& session, Nanos count)
{
    const ThreadId thread = session.addThread("worker");
    session.builder().setDeadline(session.builder().intern("job"), {900 * Microsecond});
    std::mt19937 random{3};
    for (Nanos index = 0; index < count; ++index) {
        const Nanos start = index * Millisecond;
        const TimeRange job{start, start + (index % 500 == 7 ? 950 : 800) * Microsecond};
        for (Nanos time = start; time < start + 800 * Microsecond; time += 200 * Microsecond) {
            const TimeRange step{time, time + 1 + Nanos(random() % 199'000)};
            session.addZone(thread, 1, "step", step);
        }
        session.addZone(thread, 0, "job", job);
        session.builder().lane(session.track(thread, Role::Running)).append({job.begin, job.end});
        session.samples().addSample(thread, start + 1, session.stack("main;work"), Millisecond);
    }
    session.finish(count * Millisecond);
}

int numberFrom(const Snapshot& data, int variant, std::size_t bytes,
               const std::function<int(const Snapshot&)>& work)
{
    return recall(data, {}, variant, {}, work, [bytes](int) { return bytes; });
}

} // namespace

// What many tables, or many periods, need is read once.
class SharedWorkTest : public QObject {
    Q_OBJECT

private slots:
    void remembersTheLatestWithinItsBudget()
    {
        const Snapshot data = SessionFixture{}.finish(1)->withMemo(100);
        int calls = 0;
        const auto ask = [&](int variant, std::size_t bytes) {
            return numberFrom(data.afresh(), variant, bytes, [&](const Snapshot&) { return ++calls; });
        };
        QCOMPARE((QList{ask(1, 40), ask(2, 40), ask(1, 40)}), (QList{1, 2, 1}));
        QCOMPARE((QList{ask(3, 40), ask(1, 40), ask(2, 40)}), (QList{3, 1, 4}));
        QCOMPARE((QList{ask(4, 101), ask(4, 101), ask(2, 40)}), (QList{5, 6, 4}));
    }

    void tellsEveryAskerWhatWasOmitted()
    {
        const Snapshot data = SessionFixture{}.finish(1)->withMemo();
        data.omissions().add(LaneId{1}, {0, 1});
        for (const Snapshot& asker : {data, data.afresh()}) {
            numberFrom(asker, 0, 0,
                       [](const Snapshot& own) { return own.omissions().add(LaneId{0}, {5, 8}), 0; });
            QCOMPARE(asker.omissions().counts()[LaneId{0}], 3);
            QCOMPARE(asker.omissions().counts().contains(LaneId{1}), &asker.omissions() == &data.omissions());
        }
    }

    void takesOverFromAnAskerThatIsCancelled()
    {
        const Snapshot data = SessionFixture{}.finish(1)->withMemo();
        std::future<int> second;
        const auto giveUp = [&](const Snapshot&) -> int {
            second = std::async(std::launch::async,
                                [&] { return numberFrom(data, 0, 0, [](const Snapshot&) { return 2; }); });
            if (second.wait_for(std::chrono::milliseconds{20}) != std::future_status::timeout)
                return 1;
            throw Cancelled{};
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, numberFrom(data, 0, 0, giveUp));
        QCOMPARE(second.get(), 2);
    }

    void everyTableIsTheSameWithAMemo()
    {
        SessionFixture session;
        addJobs(session, 5000);
        const SnapshotPtr plain = SessionReader{session.path()}.snapshot();
        const Snapshot shared = plain->withMemo();
        for (const Selection& selection : {Selection{},
                                           {.zone = plain->findName("job")},
                                           {.zone = plain->findName("step")},
                                           {.deadline = Deadline{Microsecond}},
                                           {.timeliness = Timeliness::Late},
                                           {.range = TimeRange{Second, 2 * Second}}}) {
            for (const Analysis& analysis : analyses())
                QCOMPARE(toJson(analysis.run(shared.afresh(), selection, {})),
                         toJson(analysis.run(plain->afresh(), selection, {})));
        }
    }

    void laterTablesReadNothingOfWhatTheFindingsRead()
    {
        SessionFixture session;
        addJobs(session, 20'000);
        const SessionReader reader{session.path()};
        const Snapshot data = reader.snapshot()->withMemo();
        findingsTable(data, {}, {});
        const std::int64_t before = reader.chunksDecoded();
        for (const char* name : {"zones", "misses", "causes", "functions", "modules"})
            QVERIFY(!findAnalysis(name).run(data, {}, {}).rows.empty());
        QCOMPARE(reader.chunksDecoded(), before);
    }

    void looksForANameOnceWhereItIsNot()
    {
        constexpr std::int64_t JobChunks = 5;
        SessionFixture session;
        addJobs(session, JobChunks * ChunkSize);
        const SessionReader reader{session.path()};
        const Snapshot data = reader.snapshot()->withMemo();
        const Selection jobs{.zone = data.findName("job")};
        zonesTable(data, jobs, {});
        const std::int64_t before = reader.chunksDecoded();
        QVERIFY(before >= 4 * JobChunks);
        QCOMPARE(slowestTable(data, jobs, {}).rows.size(), 100U);
        QVERIFY(reader.chunksDecoded() - before <= JobChunks + 1);
    }

    void pagesBackWithoutStartingOver()
    {
        constexpr Nanos Interval = 10 * Millisecond;
        SessionFixture session;
        addJobs(session, 40'000);
        const SessionReader reader{session.path()};
        const SnapshotPtr data = reader.snapshot();
        RunningTotals totals;
        totals.report(*data, {3999 * Interval, 4000 * Interval});
        const std::int64_t wholePass = reader.chunksDecoded();
        for (Nanos page = 3998; page > 3988; --page) {
            const Table zones =
                totals.report(*data, {page * Interval, (page + 1) * Interval}).cumulative.zones;
            QCOMPARE(zones.cell(0, "count"), Cell{(page + 1) * 10});
            QCOMPARE(zones.cell(1, "count"), Cell{(page + 1) * 40});
        }
        QVERIFY(reader.chunksDecoded() < 4 * wholePass);
    }

    void countsDurationsLaterAsSortingWould()
    {
        std::mt19937_64 random{5};
        for (const int bits : {3, 12, 20, 33, 50}) {
            for (const int count : {1, 40, 1500, 30'000}) {
                std::array<DurationCounter, 2> counters;
                std::map<Nanos, std::int64_t> plain;
                for (int index = 0; index < count; ++index) {
                    const auto duration = Nanos(random() >> (64 - bits));
                    DurationCounter& counter = counters[random() % 2];
                    random() % 20 == 0 ? counter.add(duration) : counter.addLater(duration);
                    ++plain[duration];
                }
                counters[0].add(std::move(counters[1]));
                std::vector<DurationCount> expected;
                expected.reserve(plain.size());
                for (const auto& [duration, times] : plain)
                    expected.push_back({duration, times});
                QVERIFY(counters[0].sorted() == expected);
            }
        }
    }

    void growsADistributionAsSortingWould()
    {
        std::mt19937_64 random{6};
        for (const int bits : {1, 9, 14, 40}) {
            GrowingDistribution growing;
            std::vector<Nanos> plain;
            for (int round = 0; round < 40; ++round) {
                DurationCounter batch;
                // The offset would cancel every digit of a variance from sums of squares in doubles.
                for (std::uint64_t left = 1 + random() % (round % 8 == 0 ? 2000 : 50); left > 0; --left)
                    batch.add(plain.emplace_back(Second * 3600 + Nanos(random() >> (64 - bits))));
                growing.add(batch.sorted());

                std::ranges::sort(plain);
                const auto count = double(plain.size());
                QCOMPARE(growing.count(), std::ssize(plain));
                QCOMPARE(growing.whole().count(), std::ssize(plain));
                QCOMPARE(growing.min(), plain.front());
                QCOMPARE(growing.max(), plain.back());
                for (const int perMille : {1, 500, 900, 990, 999, 1000})
                    QCOMPARE(growing.quantile(perMille),
                             plain[std::size_t(std::ceil(count * perMille / 1000)) - 1]);
                long double excess = 0;
                long double squares = 0;
                for (const Nanos duration : plain)
                    excess += duration - plain.front();
                for (const Nanos duration : plain)
                    squares += std::pow(duration - plain.front() - excess / count, 2);
                QCOMPARE(growing.mean(), double(plain.front() + excess / count));
                QCOMPARE(growing.deviation(), double(std::sqrt(squares / count)));
            }
        }
    }

    // Workers split a thread's time between them, wherever that falls.
    void zonesKeepTheirParentsAcrossShares()
    {
        SessionFixture session;
        const ThreadId thread = session.addThread("worker");
        for (Nanos index = 0; index < 1000; ++index) {
            session.addZone(thread, 1, "inner", {index * 10, index * 10 + 10});
            session.addZone(thread, 2, "work", {index * 10 + 1, index * 10 + 4});
            session.addZone(thread, 2, "end", {index * 10 + 10, index * 10 + 10});
        }
        session.builder().setOpenSpans(session.track(thread, Role::Zones),
                                       {{.event = {0, Forever, session.builder().intern("main")}}});
        const SnapshotPtr data = session.finish(10'001);
        QStringList rows;
        for (const auto& [zones, depth, parent, count] : zoneTree(*data, {}, {}))
            rows << QString{"%1 %2 %3 %4 %5 %6"}
                        .arg(depth)
                        .arg(data->name(zones.name).c_str())
                        .arg(count)
                        .arg(zones.totalTime)
                        .arg(zones.selfTime)
                        .arg(zones.unfinished);
        QCOMPARE(rows, (QStringList{"0 main 0 0 0 1", "1 inner 1000 10000 7000 0", "2 work 1000 3000 3000 0",
                                    "2 end 1000 0 0 0"}));
    }

    void listsTheFirstMessagesWithoutReadingAll()
    {
        constexpr auto Most = Nanos{MostFirstMessages};
        SessionFixture session;
        for (const Nanos offset : {1, 0}) {
            LaneWriter& lane = session.builder().lane(
                session.track(session.addThread("talker"), Role::Messages, Shape::Marks));
            for (Nanos time = offset; time < 12 * Most; time += 2)
                lane.append({time, time});
        }
        session.finish(12 * Most);
        const SessionReader reader{session.path()};
        const Table table = firstMessagesTable(*reader.snapshot(), {}, {});
        QCOMPARE(table.rows.size(), MostFirstMessages);
        QCOMPARE(table.cell(0, "time_ns"), Cell{Nanos{0}});
        QCOMPARE(table.cell(MostFirstMessages - 1, "time_ns"), Cell{Most - 1});
        QVERIFY(table.notes.front().starts_with("These are the first 100,000 of 1,200,000 messages."));
        QVERIFY(reader.chunksDecoded() * std::int64_t{ChunkSize} < 4 * Most);
    }

    void sortsAndShortensATable()
    {
        Table table{{{"name", "Name"}, {"size", "Size"}},
                    {{{"b", std::int64_t{2}}}, {{"d", Cell{}}}, {{"a", 2.5}}, {{"c", std::uint64_t{2}}}}};
        QVERIFY(orderOfRows(table, 1, SortOrder::Ascending) == (std::vector<std::size_t>{0, 3, 2, 1}));
        sortRows(table, "size");
        QCOMPARE(toCsvRows(table), "a,2.5\r\nb,2\r\nc,2\r\nd,\r\n");
        std::ranges::reverse(table.rows);
        sortRows(table, "name");
        keepFirstRows(table, 1);
        QCOMPARE(toCsvRows(table), "a,2.5\r\n");
        QCOMPARE(table.notes.front(), "These are the first 1 of 4 rows.");
        QVERIFY_THROWS_EXCEPTION(Error, sortRows(table, "Size"));
    }
};

DWELL_TEST(SharedWorkTest);
#include "SharedWorkTest.moc"
