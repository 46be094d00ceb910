#include "storage/session/SessionEncoder.h"

#include "core/lanes/Outlines.h"
#include "core/operators/DurationsByName.h"
#include "storage/codec/ChunkCodec.h"
#include "storage/codec/Compression.h"
#include "storage/codec/TreeCodec.h"

#include <utility>

namespace dwell {
namespace {

constexpr std::size_t MostFragments = 16;
constexpr std::size_t UndigestedBudget = std::size_t{32} << 20;
constexpr std::size_t AnyName = ~std::size_t{0};

// The number of the first event in the chunk, or page, that holds the lane's last event.
std::int64_t startOfLast(const Summary& total, std::int64_t size)
{
    return (total.count - 1) / size * size;
}

} // namespace

void SessionEncoder::append(LaneId id, const Track& track, const Events& events)
{
    if (indexOf(id) >= m_lanes.size())
        m_lanes.resize(indexOf(id) + 1);
    LaneState& lane = m_lanes[indexOf(id)];
    lane.id = id;
    lane.shape = track.shape;
    lane.wantsDigests = track.role == Role::Zones || track.role == Role::Frames;
    m_grownLanes.insert(id);
    if (track.role == Role::Zones)
        addToZoneTotals(events);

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
        m_emit({id, ChunkLevel, first, false, lane.fragments.back()});
        return;
    }
    Events joined = joinFragments(lane);
    joined.append(events);
    rewriteChunk(lane, joined);
    if (isFull)
        addToTree(lane, outlineOf(joined, lane.shape));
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
    m_emit({lane.id, ChunkLevel, startOfLast(lane.total, ChunkSize), !lane.fragments.empty(), chunk});
    lane.fragments.clear();
    if (events.size() < ChunkSize) {
        lane.fragments.push_back(std::move(chunk));
        return;
    }
    keepForDigest(lane, std::move(chunk));
    if (lane.total.count % DigestSize == 0)
        emitDigest(lane);
}

void SessionEncoder::addToTree(LaneState& lane, Outline outline)
{
    for (std::size_t place = 0;; ++place) {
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

void SessionEncoder::keepForDigest(LaneState& lane, Blob chunk)
{
    if (lane.wantsDigests && m_undigestedBytes < UndigestedBudget) {
        m_undigestedBytes += chunk.size();
        lane.undigested.push_back(std::move(chunk));
    }
}

void SessionEncoder::emitDigest(LaneState& lane)
{
    const std::vector<Blob> chunks = std::exchange(lane.undigested, {});
    for (const Blob& chunk : chunks)
        m_undigestedBytes -= chunk.size();
    const std::int64_t first = startOfLast(lane.total, DigestSize);
    const auto count = std::size_t(lane.total.count - first);
    if (chunks.size() * ChunkSize < count)
        return; // the budget left some out

    DurationsByName durations;
    for (const Blob& chunk : chunks) {
        const Events events = decodeChunk(chunk, AnyName);
        for (std::size_t index = 0; index < events.size(); ++index)
            durations.add(events, index);
        if (durations.distinctCount() > count / 4)
            return;
    }
    m_emit({lane.id, DigestLevel, first / DigestSize, false,
            encodeDigest(durations.toDigest(std::int64_t(count)))});
}

void SessionEncoder::addToZoneTotals(const Events& events)
{
    for (std::size_t index = 0; index < events.size(); ++index) {
        const std::size_t name = indexOf(events.names[index]);
        if (name >= m_zoneTotals.size()) [[unlikely]]
            m_zoneTotals.resize(name + 1);
        ZoneTotal& total = m_zoneTotals[name];
        const Nanos duration = events.duration(index);
        ++total.count;
        total.total += duration;
        total.self += duration - events.childTime(index);
        total.min = std::min(total.min, duration);
        total.max = std::max(total.max, duration);
    }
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
    for (std::size_t name = 0; name < m_zoneTotals.size(); ++name) {
        if (m_zoneTotals[name].count > 0)
            totals.zones.emplace_back(std::exchange(m_zoneTotals[name], {})).name = NameId(name);
    }
    if (!isLast)
        return totals;

    for (LaneState& lane : m_lanes) {
        if (lane.fragments.size() > 1)
            rewriteChunk(lane, joinFragments(lane));
        if (lane.undigested.empty())
            continue;
        if (!lane.fragments.empty())
            keepForDigest(lane, std::move(lane.fragments.front()));
        emitDigest(lane);
    }
    return totals;
}

} // namespace dwell
