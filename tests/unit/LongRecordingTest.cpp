#include "core/analyses/Analyses.h"
#include "core/builders/MetricBuilder.h"
#include "core/lanes/Omissions.h"
#include "core/model/Requests.h"
#include "core/operators/spans/LateSpans.h"
#include "storage/export/MergeFiles.h"
#include "storage/session/SessionReader.h"
#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/Properties.h"
#include "tests/support/Recordings.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/SizeWatch.h"
#include "tests/support/TestRegistry.h"

#include <malloc.h>

using namespace dwell;
using namespace dwell::test;

namespace {

constexpr Nanos SlotLength = Millisecond;
constexpr std::int64_t Limit = 1 << 20;

// A slot loop with events on every kind of track. The same dice give the same events.
class LongRadio {
public:
    LongRadio(const Retention& retention, Dice dice, std::optional<Deadline> deadline)
        : fixture{retention}, m_dice{dice}
    {
        if (deadline) {
            m_builder.setDeadline(m_slot, *deadline);
            m_builder.setDeadline(m_read, {SlotLength / 2});
        }
    }

    SnapshotPtr run(int slotCount, bool isLast)
    {
        for (int slot = 1; slot <= slotCount; ++slot, m_time += SlotLength) {
            addSlot();
            if (slot % 2000 == 0) {
                m_builder.addStacks(fixture.stacks().takeAdditions());
                m_builder.commit(m_time);
            }
        }
        return isLast ? fixture.finish(m_time) : fixture.commit(m_time);
    }

    SessionFixture fixture;

private:
    LaneWriter& lane(Role role, Shape shape = Shape::Spans, int depth = 0)
    {
        return m_builder.lane(fixture.track(m_thread, role, shape), depth);
    }
    LaneWriter& named(Role role, Shape shape, const char* name)
    {
        return m_builder.lane(fixture.track(role, shape, name));
    }

    void addSlot()
    {
        const Nanos start = m_time + (m_dice.oneIn(15'000) ? SlotLength / 2 : 0);
        const Nanos end =
            m_dice.oneIn(15'000) ? m_time + SlotLength - 1 : start + 400'000 + m_dice.below(300);
        Nanos childTime = 0;
        for (Nanos leaf = start; leaf < start + 8000; leaf += 1000) {
            const Nanos duration = m_dice.below(1000);
            lane(Role::Zones, Shape::Spans, 1)
                .append({leaf, leaf + duration, m_dice.oneIn(2) ? m_decode : m_read});
            childTime += duration;
        }
        lane(Role::Zones).append({start, end, m_slot, m_dice.oneIn(9) ? m_decode : NameId::None, childTime});
        lane(Role::Running).append({.start = start, .end = end, .value = 0});
        lane(Role::Runnable).append({m_time, start});
        lane(Role::Messages, Shape::Marks).append({start, start}, "tick");
        named(Role::Frames, Shape::Spans, "frame")
            .append({m_time, m_time + SlotLength, m_builder.intern("frame")});
        named(Role::Plot, Shape::Levels, "backlog").addLevel(start, double(m_dice.below(50)));
        named(Role::ProcessCpu, Shape::Amounts, "").addAmount({m_time, m_time + SlotLength}, end - start);
        m_totalCpu.addAmount({m_time, m_time + SlotLength}, end - start);
        named(Role::Memory, Shape::Levels, "").addLevel(start, double(m_dice.below(50)));

        const Value index = m_dice.below(3);
        m_frequency.addLevel(start, double(1000 * (1 + index)));
        named(Role::Requests, Shape::Spans, "read").appendWithFields({start, end, m_read}, {index});
        named(Role::RequestSteps, Shape::Spans, "read")
            .appendWithFields({start + 5, end, m_decode}, {index, 0, 5});
        named(Role::LooseRequests, Shape::Marks, "read")
            .appendWithFields({end, end}, {index, 0, 0, 0, 100, m_dice.oneIn(2) ? Unmatched : 70});
        m_metrics.add({m_decode, m_read, MetricType::Histogram, std::uint64_t(index)},
                      MetricFigures::of(m_dice.below(99)));
        m_metrics.flush(m_time);
        fixture.samples().addSample(m_thread, start + 50, m_stacks[std::size_t(index)], 1000 + index);
        fixture.samples().addWait(m_thread, {end, m_time + SlotLength}, m_stacks[std::size_t(index)]);
    }

    Dice m_dice;
    SessionBuilder& m_builder = fixture.builder();
    ThreadId m_thread = fixture.addThread("radio");
    NameId m_slot = m_builder.intern("slot");
    NameId m_decode = m_builder.intern("decode");
    NameId m_read = m_builder.intern("read");
    LaneWriter& m_frequency = m_builder.lane(m_builder.addTrack(
        {.role = Role::Frequency, .shape = Shape::Levels, .source = Source::Power, .cpu = 0}));
    LaneWriter& m_totalCpu = m_builder.lane(
        m_builder.addTrack({.role = Role::TotalCpu, .shape = Shape::Amounts, .source = Source::Proc}));
    MetricBuilder m_metrics{m_builder, m_thread};
    std::array<StackId, 3> m_stacks{fixture.stack("main;a"), fixture.stack("main;a;b"),
                                    fixture.stack("main;c")};
    Nanos m_time = 0;
};

bool admitsLack(const Table& table)
{
    return std::ranges::any_of(
        table.notes, [](const std::string& note) { return note.starts_with("Old detail was dropped"); });
}

bool haveSameRows(const Table& left, const Table& right)
{
    return std::ranges::equal(left.rows, right.rows, {}, &Row::cells, &Row::cells);
}

// The first analysis whose result differs without saying so.
std::string silentlyWrong(const Snapshot& pruned, const Snapshot& whole, const Selection& selection)
{
    for (const Analysis& analysis : analyses()) {
        const Table table = analysis.run(pruned.afresh(), selection, {});
        if (!admitsLack(table) && !haveSameRows(table, analysis.run(whole, selection, {})))
            return std::string{analysis.name};
    }
    return {};
}

// Slots of 100 ns with 8 bytes of noise each, one a microsecond. durationOf may say otherwise.
void flood(SessionFixture& fixture, IndexRange numbers, const std::function<Nanos(std::int64_t)>& durationOf)
{
    if (numbers.first == 0)
        fixture.addThread("radio");
    LaneWriter& lane = fixture.builder().lane(fixture.track(ThreadId{0}, Role::Zones));
    const NameId name = fixture.builder().intern("slot");
    Dice dice{std::uint64_t(numbers.first)};
    for (std::int64_t slot = numbers.first; slot < numbers.last; ++slot) {
        lane.append({.start = slot * 1000,
                     .end = slot * 1000 + durationOf(slot),
                     .name = name,
                     .value = Value(dice.bits() >> 1)});
        if (slot % 250'000 == 0)
            fixture.builder().commit(0);
    }
}

std::size_t heapInUse()
{
    const struct mallinfo2 heap = ::mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

} // namespace

class LongRecordingTest : public QObject {
    Q_OBJECT

private slots:
    // The same events, recorded whole and merged, are the truth.
    void aMergeKeepsTheTotalsOfWhatWasDropped()
    {
        // It comes first, so that every id and time of the others changes.
        SessionFixture first;
        first.builder().info().range.begin = 7 * Second + 13;
        first.samples().addSample(first.addThread("first"), 8 * Second, first.stack("other;b;a"), 5);
        first.addZone(ThreadId{0}, 0, "other", {8 * Second, 9 * Second});
        first.finish(9 * Second);
        const QTemporaryDir folder;
        const auto merge = [&](const std::vector<std::string>& paths, const char* name) {
            mergeFiles({paths, true}, folder.filePath(name).toStdString(), true);
            return openSession(folder.filePath(name));
        };
        const auto mergeRadios = [&](const Retention& one, const Retention& other, const char* name) {
            LongRadio sized{one, Dice{1}, Deadline{SlotLength * 3 / 4}};
            LongRadio recent{other, Dice{2}, Deadline{SlotLength * 3 / 4}};
            sized.fixture.builder().info().facts["hostname"] = "north";
            recent.fixture.builder().info().facts["hostname"] = "south";
            sized.run(100'000, true);
            recent.run(10'000, true);
            return merge({first.path(), sized.fixture.path(), recent.fixture.path()}, name);
        };
        const SnapshotPtr whole = mergeRadios({}, {}, "whole");
        const SnapshotPtr pruned = mergeRadios({.mostBytes = Limit}, {Second}, "pruned");
        const auto sql = [&](const char* name, const char* query) {
            return run("sqlite3", {folder.filePath(name), query}).output;
        };
        const char* pages = "SELECT count(*) FROM blocks WHERE level = 1";
        QVERIFY(sql("pruned", pages).toInt() < sql("whole", pages).toInt());
        QCOMPARE(sql("pruned", "SELECT * FROM zone_totals"), sql("whole", "SELECT * FROM zone_totals"));

        for (const SnapshotPtr& data : {pruned, merge({folder.filePath("pruned").toStdString()}, "again")}) {
            for (const char* name : {"zones", "frames", "requests", "metrics", "buckets", "plots",
                                     "functions", "waits", "stacks", "residency", "transitions"}) {
                const Table table = findAnalysis(name).run(data->afresh(), {}, {});
                QVERIFY2(!table.rows.empty() && haveSameRows(table, findAnalysis(name).run(*whole, {}, {})),
                         name);
            }
            for (const char* column : {"cpu_ns", "lost_events"})
                QVERIFY(summaryTable(data->afresh(), {}, {}).cell(0, column) ==
                        summaryTable(*whole, {}, {}).cell(0, column));
        }
        const Nanos end = whole->range().end;
        QCOMPARE(silentlyWrong(*pruned, *whole, {.range = TimeRange{end / 3, end - Second}}).c_str(), "");
    }

    void resultsAreExactOrSayWhatTheyLack_data()
    {
        QTest::addColumn<int>("round");
        QTest::newRow("a period, and a time to keep") << 0;
        QTest::newRow("a limit, and a size") << 1;
        QTest::newRow("no deadline") << 2;
    }
    void resultsAreExactOrSayWhatTheyLack()
    {
        QFETCH(int, round);
        QVERIFY(holdsForAll(1, [&](Dice& dice) {
            const std::array<std::optional<Deadline>, 3> deadlines{
                Deadline{SlotLength * 3 / 4, SlotLength}, Deadline{SlotLength * 3 / 4}, std::nullopt};
            const std::optional<Deadline> deadline = deadlines[std::size_t(round)];
            const Retention retention =
                round == 1 ? Retention{.mostBytes = 2 * Limit} : Retention{1 + dice.below(3 * Second)};
            LongRadio bounded{retention, dice, deadline};
            LongRadio plain{{}, dice, deadline};
            const int firstSlots = 5000 + int(dice.below(9000));
            const SnapshotPtr prunedEarly = bounded.run(firstSlots, false);
            const SnapshotPtr wholeEarly = plain.run(firstSlots, false);
            const SnapshotPtr pruned = bounded.run(45'000, true);
            const SnapshotPtr whole = plain.run(45'000, true);
            RC_ASSERT(!pruned->catalog().dropped.empty());

            for (const std::string name : {"zones", "frames", "requests", "metrics", "thread_metrics",
                                           "buckets", "plots", "functions", "waits", "stacks"}) {
                const Table table = findAnalysis(name).run(pruned->afresh(), {}, {});
                const bool isExact = !table.rows.empty() && !admitsLack(table) &&
                                     haveSameRows(table, findAnalysis(name).run(*whole, {}, {}));
                RC_ASSERT((isExact ? "" : name) == "");
            }
            for (const char* column : {"running_ns", "runnable_ns", "sleeping_ns"})
                RC_ASSERT((threadsTable(pruned->afresh(), {}, {}).cell(0, column) ==
                           threadsTable(*whole, {}, {}).cell(0, column)));
            for (const char* name : {"residency", "transitions"})
                RC_ASSERT(haveSameRows(findAnalysis(name).run(pruned->afresh(), {}, {}),
                                       findAnalysis(name).run(*whole, {}, {})));
            if (deadline) {
                const Selection ofSlots{.zone = whole->findName("slot")};
                const LateSpans late = lateSpans(*pruned, ofSlots, {});
                RC_ASSERT(std::ssize(late.spans) + late.unlisted ==
                          std::ssize(lateSpans(*whole, ofSlots, {}).spans));
                RC_ASSERT((retention.mostBytes || late.unlisted == 0));
                // Around a miss nothing is lacking, on any track, unless the session says that there was no
                // room.
                const bool hadRoom = !hasNoteWith(*pruned, "no room for the surroundings");
                RC_ASSERT((retention.mostBytes || hadRoom));
                for (const LateSpan& miss :
                     std::span{late.spans}.first(std::min<std::size_t>(late.spans.size(), hadRoom ? 1 : 0))) {
                    for (const Analysis& analysis : analyses()) {
                        const Snapshot near = pruned->afresh();
                        analysis.run(near, {.range = miss.span.event.range()}, {});
                        // Any later mark of a loose request might be for one that started here.
                        for (const auto& [lane, count] : near.omissions().counts()) {
                            const Role role = near.track(near.lane(lane).track).role;
                            const std::string lack =
                                std::string{analysis.name} + " lacks " + std::string{titleOf(role)};
                            RC_ASSERT((role == Role::LooseRequests ? "" : lack) == "");
                        }
                    }
                }
            }
            const Nanos from = dice.below(whole->range().end);
            RC_ASSERT(silentlyWrong(*pruned, *whole, {}) == "");
            RC_ASSERT(silentlyWrong(*pruned, *whole,
                                    {.range = TimeRange{from, from + dice.below(20 * Second)}}) == "");
            RC_ASSERT(silentlyWrong(*pruned, *whole, {.timeliness = Timeliness::Late}) == "");
            // This snapshot was taken before its events were dropped.
            RC_ASSERT(silentlyWrong(*prunedEarly, *wholeEarly, {.range = TimeRange{Second, 4 * Second}}) ==
                      "");
        }));
    }

    void twentyTimesTheLimitFitsInFlatMemory()
    {
        constexpr std::int64_t Slots = 20 * Limit / 7;
        constexpr std::int64_t Worst = Slots / 2 + 1;
        SessionFixture fixture{{.mostBytes = Limit}};
        const SizeWatch watch{fixture.path()};
        fixture.builder().setDeadline(fixture.builder().intern("slot"), {500});
        const auto durationOf = [](std::int64_t slot) {
            return slot == Worst ? 900 : slot % 20'000 == 77 ? 600 : 100 + slot % 3;
        };
        flood(fixture, {0, Slots / 4}, durationOf);
        const SnapshotPtr early = fixture.commit(0);
        const std::size_t heapBefore = heapInUse();
        flood(fixture, {Slots / 4, Slots}, durationOf);
        fixture.commit(0);
        QVERIFY(heapInUse() < heapBefore + Limit / 2);
        const SnapshotPtr data = fixture.finish(0);
        QVERIFY(watch.peak() <= Limit);
        QVERIFY(!fixture.writer().reasonToStop());

        const Table zones = zonesTable(*data, {}, {});
        QVERIFY(!admitsLack(zones));
        QCOMPARE(zones.cell(0, "count"), Cell{Slots});
        QCOMPARE(zones.cell(0, "late"), Cell{Slots / 20'000 + 2});
        const LateSpans late = lateSpans(*data, {}, {});
        QCOMPARE(late.spans.front().span.index, 77);
        QCOMPARE(std::ranges::max(late.spans, {}, &LateSpan::lateness).span.index, Worst);
        QVERIFY(late.unlisted > 0);
        QCOMPARE(std::ssize(late.spans) + late.unlisted, Slots / 20'000 + 2);
        QVERIFY(hasNoteWith(*data, "The first and the worst"));
        QCOMPARE(eventAt(*data, LaneId{0}, Slots - 10'000).start, (Slots - 10'000) * 1000);
        QVERIFY(data->omissions().counts().empty());

        // The outline is whole at any zoom, even in a snapshot that has outlived its events.
        for (const SnapshotPtr& each : {data, early}) {
            for (const Nanos grain : {Nanos{1}, Millisecond}) {
                Summary all;
                for (const Summary& cell : summarize(*each, LaneId{0}, AllTime, grain))
                    all.extend(cell);
                QCOMPARE(all.count, each->lane(LaneId{0}).total.count);
            }
        }
        const TimeRange gone{Second + 5000, Second + 9000};
        QCOMPARE(droppedIn(*data, LaneId{0}, gone), std::vector{gone});
        QVERIFY(admitsLack(zonesTable(data->afresh(), {.range = gone}, {})));
    }

    void withoutADeadlineKeepsTheSlowest()
    {
        SessionFixture fixture{{.recent = 20 * Millisecond}};
        flood(fixture, {0, 600'000}, [](std::int64_t slot) { return slot == 222'222 ? 900 : 100; });
        const SnapshotPtr data = fixture.finish(0);
        QCOMPARE(longestSpans(*data, {}, Role::Zones, 1, {}).at(0).index, 222'222);
        for (const TimeRange kept :
             {TimeRange{221 * Millisecond, 224 * Millisecond}, {580 * Millisecond, Forever}})
            QVERIFY(droppedIn(*data, LaneId{0}, kept).empty());
        QVERIFY(!droppedIn(*data, LaneId{0}, {560 * Millisecond, Forever}).empty());
        QVERIFY(hasNoteWith(*data, "around the slowest spans"));
    }

    void endsTheSessionWhenWhatCannotBeDroppedFillsIt()
    {
        SessionFixture fixture{{.mostBytes = Limit}};
        const SizeWatch watch{fixture.path()};
        std::optional<int> warnedAt;
        int commits = 0;
        const QString error = errorOf([&] {
            for (; commits < 1000; ++commits) {
                for (int name = 0; name < 100; ++name)
                    fixture.builder().intern(std::to_string(commits * 100 + name) + std::string(100, 'x'));
                fixture.commit(commits);
                if (!warnedAt && fixture.writer().reasonToStop())
                    warnedAt = commits;
            }
        });
        QVERIFY2(error.contains("never dropped"), qPrintable(error));
        QVERIFY(warnedAt && *warnedAt + 2 < commits);
        QVERIFY(watch.peak() <= Limit);
        const SnapshotPtr data = SessionReader{fixture.path()}.snapshot();
        QCOMPARE(data->info().state, SessionState::Complete);
        QVERIFY(hasNoteWith(*data, "stopped early"));
    }
};

DWELL_TEST(LongRecordingTest);
#include "LongRecordingTest.moc"
