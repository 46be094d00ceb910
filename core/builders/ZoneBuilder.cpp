#include "core/builders/ZoneBuilder.h"

namespace dwell {
namespace {

// Open spans are a small table that each reader loads whole.
constexpr std::size_t MostUnfinished = 10'000;

} // namespace

void ZoneBuilder::deepen(int depth)
{
    m_levels.resize(std::size_t(depth) + 2);
    for (; m_laneCount <= depth; ++m_laneCount)
        m_levels[std::size_t(m_laneCount)].lane = &m_builder.lane(m_track, m_laneCount);
}

void ZoneBuilder::add(int depth, Event zone, std::string_view text)
{
    zone.childTime = close(depth, zone.start, zone.end);
    m_levels[std::size_t(depth)].lane->append(zone, text);
}

bool ZoneBuilder::addUnfinished(int depth, const Event& event)
{
    close(depth, event.start, event.end);
    if (m_unfinished.size() == MostUnfinished)
        return false;
    m_unfinished.push_back({m_track, depth, event});
    m_hasNewUnfinished = true;
    return true;
}

void ZoneBuilder::noteLoss()
{
    for (Level& level : m_levels)
        level.timeBeforeLoss = level.time;
}

void ZoneBuilder::dissolve(int depth)
{
    for (auto index = std::size_t(depth); index + 1 < m_levels.size(); ++index) {
        Level& level = m_levels[index];
        const Level below = std::exchange(m_levels[index + 1], {m_levels[index + 1].lane});
        level.time += below.time;
        level.timeBeforeLoss += below.timeBeforeLoss;
        level.firstStart = std::min(level.firstStart, below.firstStart);
    }
}

bool ZoneBuilder::resumeAt(Nanos time)
{
    const auto endsLater = [time](const Level& level) {
        return level.lane != nullptr && level.lane->lastEnd() > time;
    };
    const auto startsLater = [time](const OpenSpan& span) { return span.event.start > time; };
    if (std::ranges::any_of(m_levels, endsLater) || std::ranges::any_of(m_unfinished, startsLater))
        return false;
    for (OpenSpan& span : m_unfinished)
        span.event.end = std::min(span.event.end, time);
    m_hasNewUnfinished = !m_unfinished.empty();
    return true;
}

bool ZoneBuilder::hasEnded(int depth, Nanos start) const
{
    return depth < m_laneCount && m_levels[std::size_t(depth)].lane->lastEnd() > start;
}

void ZoneBuilder::setOpen(std::vector<OpenSpan> open)
{
    if (!std::exchange(m_hasNewUnfinished, false) &&
        std::ranges::equal(open, m_open, {}, &OpenSpan::event, &OpenSpan::event))
        return;
    m_open = open;
    open.insert(open.begin(), m_unfinished.begin(), m_unfinished.end());
    m_builder.setOpenSpans(m_track, std::move(open));
}

} // namespace dwell
