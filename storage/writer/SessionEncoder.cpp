#include "storage/writer/SessionEncoder.h"

#include "core/lanes/Outlines.h"
#include "core/operators/Cohorts.h"
#include "storage/codec/ChunkCodec.h"
#include "storage/codec/Compression.h"
#include "storage/codec/TreeCodec.h"

#include <utility>

namespace dwell {
namespace {

constexpr std::size_t MostFragments = 16;
// A lane that is too varied for one digest mostly stays so.
constexpr std::int64_t PagesBetweenTries = 8;
constexpr std::size_t AnyName = ~std::size_t{0};

// The number of the first event in the chunk, or page, that holds the lane's last event.
std::int64_t startOfLast(const Summary& total, std::int64_t size)
{
    return (total.count - 1) / size * size;
}

} // namespace

SessionEncoder::LaneState& SessionEncoder::grow(LaneId id, const Track& track)
{
    if (indexOf(id) >= m_lanes.size())
        m_lanes.resize(indexOf(id) + 1);
    LaneState& lane = m_lanes[indexOf(id)];
    lane.id = id;
    lane.shape = track.shape;
    lane.role = track.role;
    m_grownLanes.insert(id);
    return lane;
}

void SessionEncoder::append(LaneId id, const Track& track, const Events& events)
{
    LaneState& lane = grow(id, track);
    const std::int64_t first = lane.total.count;
    if (events.size() == ChunkSize) {
        Outline outline = outlineOf(events, lane.shape);
        lane.total.extend(outline.total);
        rewriteChunk(lane, events);
        addToTree(lane, std::move(outline));
        return;
    }
    lane.total.extend(summaryOf(events, 0, events.size(), lane.shape));
    const bool isFull = lane.total.count % std::int64_t{ChunkSize} == 0;
    if (!isFull && lane.fragments.size() < MostFragments) {
        lane.fragments.push_back(encodeChunk(events));
        m_emit({id, ChunkLevel, first, false, lane.fragments.back(), lane.role, events.starts.front()});
        return;
    }
    Events joined = joinFragments(lane);
    joined.append(events);
    rewriteChunk(lane, joined);
    if (isFull)
        addToTree(lane, outlineOf(joined, lane.shape));
}

void SessionEncoder::addRemains(LaneId id, const Track& track, const Remains& remains)
{
    LaneState& lane = grow(id, track);
    lane.nextDigestStart = lane.oldCount = remains.indexes.last;
    for (const Cohort& cohort : remains.cohorts) {
        if (lane.role == Role::Zones && holdsDurations(cohort))
            addToTotals(toEntry(cohort));
    }
}

void SessionEncoder::appendDropped(LaneId id, const Track& track, int level, const Outline& outline)
{
    LaneState& lane = grow(id, track);
    lane.total.extend(outline.total);
    lane.pages.resize(std::max(lane.pages.size(), std::size_t(level)));
    // The pages below it are gone too, but keep their numbers.
    std::int64_t childCount = 1;
    for (auto place = std::size_t(level); place-- > 0;) {
        childCount *= std::int64_t{FanOut};
        lane.pages[place].storedCount = lane.pages[place].childCount += childCount;
    }
    addToTree(lane, outline, std::size_t(level));
}

Events SessionEncoder::joinFragments(const LaneState& lane)
{
    Events joined;
    for (const Blob& fragment : lane.fragments)
        joined.append(decodeChunk(fragment, AnyName));
    return joined;
}

// The events are all that the lane's last chunk has.
void SessionEncoder::rewriteChunk(LaneState& lane, const Events& events)
{
    Blob chunk = encodeChunk(events);
    const bool replaces = !lane.fragments.empty();
    lane.fragments.clear();
    if (events.size() < ChunkSize)
        lane.fragments.push_back(chunk);
    else
        addDurations(lane, events);
    m_emit({lane.id, ChunkLevel, startOfLast(lane.total, ChunkSize), replaces, std::move(chunk), lane.role,
            events.starts.front(), events.size() == ChunkSize});
}

void SessionEncoder::addToTree(LaneState& lane, Outline outline, std::size_t place)
{
    for (;; ++place) {
        if (place == lane.pages.size())
            lane.pages.emplace_back();
        GrowingPage& page = lane.pages[place];
        packOutline(page.packed, outline, lane.shape);
        if (++page.childCount % std::int64_t{FanOut} != 0)
            return;
        emitPage(lane, place);
        outline = outlineOf(unpackPage(std::exchange(page.packed, {})));
    }
}

void SessionEncoder::emitPage(LaneState& lane, std::size_t place)
{
    GrowingPage& page = lane.pages[place];
    if (page.storedCount == page.childCount)
        return;
    const bool replaces = page.storedCount % std::int64_t{FanOut} != 0;
    m_emit({lane.id, int(place) + 1, (page.childCount - 1) / std::int64_t{FanOut}, replaces,
            compress(page.packed)});
    page.storedCount = page.childCount;
}

// The events are the lane's last chunk, in its final form. They go into the page's digest while that is worth
// making, and into the totals either way.
void SessionEncoder::addDurations(LaneState& lane, const Events& events)
{
    if ((lane.role != Role::Zones && lane.role != Role::Frames) || lane.total.count <= lane.oldCount)
        return;
    const std::int64_t pageStart = startOfLast(lane.total, DigestSize);
    const std::int64_t countInPage = lane.total.count - pageStart;
    if (pageStart < lane.nextDigestStart || lane.total.count < std::int64_t{ChunkSize}) {
        for (std::size_t index = 0; lane.role == Role::Zones && index < events.size(); ++index) {
            ZoneTotal& total = totalOf(events.names[index]);
            total.add(events.duration(index), 1);
            total.self += events.duration(index) - events.childTime(index);
        }
        return;
    }

    m_durationBytes -= lane.durations.byteSize();
    lane.durations.add(events, 0, events.size());
    lane.durationCount = countInPage;
    m_durationBytes += lane.durations.byteSize();
    const bool isTooVaried = lane.durations.distinctCount() > DigestSize / 4;
    if (countInPage == DigestSize || isTooVaried || m_durationBytes > m_durationBudget)
        releaseDurations(lane, countInPage == DigestSize);
}

void SessionEncoder::releaseDurations(LaneState& lane, bool isWhole)
{
    m_durationBytes -= lane.durations.byteSize();
    const bool isWorthStoring =
        isWhole && lane.durations.distinctCount() <= std::size_t(lane.durationCount / 4);
    const Digest digest = std::exchange(lane.durations, {}).toDigest(std::exchange(lane.durationCount, 0));
    const std::int64_t pageStart = startOfLast(lane.total, DigestSize);
    if (isWorthStoring)
        m_emit({lane.id, DigestLevel, pageStart / DigestSize, false, encodeDigest(digest)});
    else
        lane.nextDigestStart = pageStart + PagesBetweenTries * DigestSize;
    if (lane.role != Role::Zones)
        return;
    for (const Digest::Entry& entry : digest.entries)
        addToTotals(entry);
}

void SessionEncoder::addToTotals(const Digest::Entry& entry)
{
    ZoneTotal& total = totalOf(entry.name);
    total.self += entry.selfTime;
    for (const auto [duration, count] : entry.durations)
        total.add(duration, count);
}

ZoneTotal& SessionEncoder::totalOf(NameId name)
{
    while (indexOf(name) >= m_zoneTotals.size())
        m_zoneTotals.push_back({NameId(m_zoneTotals.size())});
    return m_zoneTotals[indexOf(name)];
}

SessionEncoder::Totals SessionEncoder::commit(bool isLast)
{
    Totals totals;
    for (const LaneId id : std::exchange(m_grownLanes, {})) {
        LaneState& lane = m_lanes[indexOf(id)];
        for (std::size_t place = 0; place < lane.pages.size(); ++place)
            emitPage(lane, place);
        totals.lanes.emplace_back(id, lane.total);
    }
    if (!isLast)
        return totals;

    for (LaneState& lane : m_lanes) {
        if (!lane.fragments.empty()) {
            const Events last = joinFragments(lane);
            if (lane.fragments.size() > 1)
                rewriteChunk(lane, last);
            addDurations(lane, last);
        }
        if (lane.durationCount > 0)
            releaseDurations(lane, true);
    }
    std::ranges::copy_if(m_zoneTotals, std::back_inserter(totals.zones), &ZoneTotal::count);
    return totals;
}

} // namespace dwell
