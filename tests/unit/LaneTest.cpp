#include "core/lanes/LaneQueries.h"
#include "core/lanes/Outlines.h"
#include "core/operators/Rate.h"
#include "storage/codec/ChunkCodec.h"
#include "storage/codec/Compression.h"
#include "storage/codec/TreeCodec.h"
#include "storage/session/SessionReader.h"
#include "tests/support/Errors.h"
#include "tests/support/Properties.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <numeric>

using namespace dwell;
using namespace dwell::test;

namespace {

constexpr std::size_t NameCount = 5000;

// Bursts, idle gaps, points and ties.
std::vector<Event> burstyEvents(Dice& dice, std::int64_t count, Nanos time = 0)
{
    const Nanos step = 1 + dice.ofAnySize(6);
    const int bits = int(dice.below(12));
    const std::int64_t burst = 1 + dice.ofAnySize(13);
    std::vector<Event> events(std::size_t(count), Event{});
    for (Event& event : events) {
        event.start = time += step * dice.ofAnySize(dice.oneIn(burst) ? 26 : bits);
        event.end = time += step * dice.ofAnySize(dice.oneIn(3000) ? 24 : bits);
        event.name = NameId(dice.below(3));
    }
    return events;
}

Value randomValue(Dice& dice, std::int64_t kind)
{
    switch (kind) {
    case 0: return dice.ofAnySize(20) - 500;
    case 1: return fromLevel(double(dice.ofAnySize(53) - 500));
    case 2: return fromLevel(double(dice.ofAnySize(20)) / 7);
    default: return Value(dice.bits());
    }
}

Events randomChunk(Dice& dice)
{
    const std::int64_t count = dice.oneIn(4) ? ChunkSize : 1 + dice.ofAnySize(11);
    const std::int64_t rarity = 1 + dice.ofAnySize(12);
    const std::int64_t valueKind = dice.below(4);
    const std::int64_t names = 1 + dice.ofAnySize(12);
    Events events;
    for (Event event : burstyEvents(dice, count, dice.ofAnySize(61) - dice.ofAnySize(61))) {
        event.name = NameId(dice.below(names));
        event.childTime = dice.oneIn(rarity) ? dice.below(event.duration() + 1) : 0;
        event.value = dice.oneIn(rarity) ? randomValue(dice, valueKind) : NoValue;
        event.tag = dice.oneIn(rarity) ? NameId(dice.below(names)) : NameId::None;
        events.append(event,
                      std::string(dice.oneIn(rarity) ? std::size_t(dice.below(40)) : 0, char(dice.bits())));
    }
    events.fields.resize(std::size_t(dice.below(3)));
    for (std::vector<Value>& column : events.fields) {
        column.resize(std::size_t(dice.below(count + 1)));
        std::ranges::generate(column,
                              [&] { return dice.oneIn(50) ? NoValue : randomValue(dice, valueKind); });
    }
    events.childTimes.resize(std::size_t(dice.oneIn(2) ? count : dice.below(count)));
    return events;
}

Summary slowTotal(std::span<const Event> events)
{
    Summary total;
    for (const Event& event : events) {
        const auto value = double(event.value);
        total.extend({event.start, event.end, 1, event.duration(), event.duration(), event.name, value, value,
                      value, value});
    }
    return total;
}

TimeRange randomRange(Dice& dice, const std::vector<Event>& events)
{
    const auto moment = [&](std::int64_t index) {
        const Event& event = events[std::size_t(std::min(index, std::ssize(events) - 1))];
        return (dice.oneIn(2) ? event.start : event.end) + dice.below(3) - 1;
    };
    const std::int64_t first =
        dice.oneIn(3) ? dice.below(std::ssize(events)) / 4096 * 4096 : dice.below(std::ssize(events));
    const Nanos begin = moment(first);
    return {begin, std::max(begin + 1, moment(first + dice.ofAnySize(21)))};
}

void checkCells(const std::vector<Summary>& cells, const std::vector<Event>& events, IndexRange visible,
                TimeRange range, Nanos grain)
{
    RC_ASSERT(std::ssize(cells) <= 2 * (range.length() / grain + WidestCellInGrains + 2));
    if (cells.empty()) {
        RC_ASSERT(visible.first == visible.last);
        return;
    }
    // Among events with the same start, the cells' count tells which was first.
    const auto firstTie = std::ranges::lower_bound(events, cells.front().start, {}, &Event::start);
    const auto fitsFrom = [&](std::int64_t next) {
        if (next > visible.first)
            return false;
        for (const Summary& cell : cells) {
            if (next + cell.count > std::ssize(events) ||
                slowTotal({events.begin() + next, std::size_t(cell.count)}) != cell)
                return false;
            next += cell.count;
        }
        return next >= visible.last;
    };
    bool fits = false;
    for (auto tie = firstTie; !fits && tie != events.end() && tie->start == firstTie->start; ++tie)
        fits = fitsFrom(tie - events.begin());
    RC_ASSERT(fits);
    for (const Summary& cell : cells)
        RC_ASSERT((cell.count == 1 || cell.range().length() <= WidestCellInGrains * grain));
}

void checkQueries(Dice& dice, const Snapshot& data, LaneId lane, const std::vector<Event>& events)
{
    RC_ASSERT(data.lane(lane).total == slowTotal(events));
    for (int round = 0; round < 12; ++round) {
        const TimeRange range = randomRange(dice, events);
        const auto countOf = [&](auto test) { return std::int64_t{std::ranges::count_if(events, test)}; };
        const IndexRange starting{countOf([&](const Event& event) { return event.start < range.begin; }),
                                  countOf([&](const Event& event) { return event.start < range.end; })};
        const IndexRange visible{
            starting.last - countOf([&](const Event& event) { return range.overlaps(event.range()); }),
            starting.last};
        RC_ASSERT(startingIn(data, lane, range).first == starting.first);
        RC_ASSERT(overlapping(data, lane, range).first == visible.first);
        RC_ASSERT(overlapping(data, lane, range).last == visible.last);
        RC_ASSERT(totalIn(data, lane, range) ==
                  slowTotal({events.begin() + starting.first, events.begin() + starting.last}));

        const std::span inside{events.begin() + visible.first, events.begin() + visible.last};
        if (!inside.empty()) {
            const auto longest = std::ranges::max_element(inside, {}, &Event::duration);
            RC_ASSERT(longestIn(data, lane, range).value() == visible.first + (longest - inside.begin()));
            RC_ASSERT(eventAt(data, lane, visible.first) == inside.front());
        }
        double amount = 0;
        for (const Event& event : inside)
            amount += double(event.value) *
                      (event.duration() == 0
                           ? 1
                           : double(event.range().clippedTo(range).length()) / double(event.duration()));
        RC_ASSERT(std::abs(amountIn(data, lane, range) - amount) <= 1e-6 * (1 + amount));

        const Nanos grain = range.length() / (1 + dice.ofAnySize(11)) + 1;
        checkCells(summarize(data, lane, range, grain), events, visible, range, grain);
    }
}

} // namespace

class LaneTest : public QObject {
    Q_OBJECT

private slots:
    void chunksComeBackAsTheyWent()
    {
        QVERIFY(holdsForAll(400, [](Dice& dice) {
            const Events events = randomChunk(dice);
            const Events decoded = decodeChunk(encodeChunk(events), NameCount);
            RC_ASSERT(decoded.size() == events.size());
            RC_ASSERT(decoded.fields == events.fields);
            for (std::size_t index = 0; index < events.size(); ++index)
                RC_ASSERT(decoded[index] == events[index] && decoded.text(index) == events.text(index));
        }));
    }

    void damagedChunksAreRefusedOrSound()
    {
        QVERIFY(holdsForAll(400, [](Dice& dice) {
            const Events events = randomChunk(dice);
            Blob packed = encodeChunk(events);
            const ByteView view = decompress(packed);
            Blob plain{view.begin(), view.end()};

            // The checksum catches accidents, other than in bits that zstd ignores.
            packed[std::size_t(dice.below(std::ssize(packed)))] ^= std::uint8_t(1 << dice.below(8));
            errorOf([&] { RC_ASSERT(decodeChunk(packed, NameCount).starts == events.starts); });

            // Behind a good checksum, whatever is accepted must still be in order.
            plain[std::size_t(dice.ofAnySize(8)) % plain.size()] = std::uint8_t(dice.bits());
            errorOf([&] {
                const Events decoded = decodeChunk(compress(plain), NameCount);
                for (std::size_t index = 0; index < decoded.size(); ++index) {
                    RC_ASSERT(decoded.duration(index) >= decoded.childTime(index) &&
                              indexOf(decoded.names[index]) < NameCount);
                    RC_ASSERT((index == 0 || decoded.starts[index] >= decoded.ends[index - 1]));
                }
            });
        }));
    }

    void outlinesKeepToTheirSize()
    {
        QVERIFY(holdsForAll(300, [](Dice& dice) {
            Events events;
            for (const Event& event : burstyEvents(dice, ChunkSize))
                events.append(event);
            const Outline outline = outlineOf(events, Shape::Spans);
            RC_ASSERT(outline.cells.size() <= MostCells);
            RC_ASSERT((outline.cells.size() >= 40U || outline.widestCell == 0));
            Blob page;
            packOutline(page, outline, Shape::Spans);
            RC_ASSERT(unpackPage(page).at(0).cells == outline.cells);
        }));
    }

    // Early snapshots are checked last, when their fragments have been merged and their pages rewritten.
    void queriesMatchAPlainList()
    {
        int round = 0;
        QVERIFY(holdsForAll(24, [&round](Dice& dice) {
            const std::int64_t count = ++round == 1     ? 1'200'000
                                       : round % 4 == 0 ? 4096 * (1 + dice.below(20))
                                                        : 1 + dice.ofAnySize(18);
            std::vector<Event> events = burstyEvents(dice, count);
            SessionFixture session;
            session.builder().intern("a");
            session.builder().intern("b");
            LaneWriter& writer = session.builder().lane(session.track(Role::ReadBytes, Shape::Amounts));
            std::vector<std::pair<SnapshotPtr, std::ptrdiff_t>> snapshots;
            for (std::ptrdiff_t index = 0; index < count; ++index) {
                events[std::size_t(index)].value = dice.below(1000);
                writer.append(events[std::size_t(index)]);
                if (dice.oneIn(count / 2 + 1))
                    snapshots.emplace_back(session.commit(0), index + 1);
                else if (dice.oneIn(count / 40 + 1))
                    session.builder().commit(0);
            }
            session.commit(0);
            for (const auto& [data, size] : snapshots)
                checkQueries(dice, *data, LaneId{0}, {events.begin(), events.begin() + size});
            snapshots.clear();
            checkQueries(dice, *session.finish(0), LaneId{0}, events);
        }));
    }

    void drawingDecodesFewChunksAtAnyZoom()
    {
        Dice dice{7};
        SessionFixture session;
        const ThreadId thread = session.addThread("bursty");
        LaneWriter& writer = session.builder().lane(session.track(thread, Role::Zones));
        const NameId slow = session.builder().intern("slow");
        Nanos time = 0;
        Nanos slowStart = 0;
        for (int index = 0; index < 2'000'000; ++index) {
            const Nanos start = time += dice.oneIn(700) ? dice.ofAnySize(27) : 20;
            const bool isSlow = index == 1'234'567;
            slowStart = isSlow ? start : slowStart;
            writer.append({start, time += isSlow ? 900 : 30 + dice.below(50), isSlow ? slow : NameId::None});
        }
        session.finish(0);

        constexpr Nanos Pixels = 1920;
        for (Nanos length = time; length > Pixels; length /= 3) {
            const SessionReader reader{session.path()};
            const TimeRange range{slowStart - length / 2, slowStart + length / 2};
            const auto cells = summarize(*reader.snapshot(), LaneId{0}, range, length / Pixels);
            QVERIFY2(reader.chunksDecoded() <= 36, qPrintable(QString::number(reader.chunksDecoded())));
            QCOMPARE(std::ranges::max(cells, {}, &Summary::longest).longestName, slow);
        }
        const SessionReader reader{session.path()};
        QVERIFY(totalIn(*reader.snapshot(), LaneId{0}, {time / 4, time / 4 * 3}).count > 500'000);
        QVERIFY(reader.chunksDecoded() <= 2);
    }
};

DWELL_TEST(LaneTest);
#include "LaneTest.moc"
