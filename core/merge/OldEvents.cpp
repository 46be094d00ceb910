#include "core/merge/OldEvents.h"

#include "core/base/Error.h"

namespace dwell {

OldEvents::OldEvents(const Snapshot& data, LaneId lane, const Translation& translation)
    : m_data{data}, m_lane{lane}, m_track{data.track(data.lane(lane).track)}, m_translation{translation}
{
    if (!data.catalog().dropped.empty())
        m_remains = data.store().remains(lane, {0, data.lane(lane).total.count});
    if (count() % std::int64_t{ChunkSize} != 0)
        throw Error{"the session is damaged: its summaries end amid a block of events", "use a copy"};
}

void OldEvents::copyTo(MergeSink& sink, LaneId target, const Track& track, const std::stop_token& stop) const
{
    for (const Remains& remains : m_remains)
        sink.addRemains(target, track, m_translation.of(m_track, remains));
    visit(
        [&](Events events) {
            throwIfStopped(stop);
            sink.append(target, track, std::move(events));
        },
        [&](int level, Outline outline) { sink.appendDropped(target, track, level, std::move(outline)); });
}

// Each level has one page that is not full, and those are the roots of the tree.
void OldEvents::visit(const OnKept& onKept, const OnDropped& onDropped) const
{
    const std::int64_t total = m_data.lane(m_lane).total.count;
    int level = 1;
    auto childSize = std::int64_t{ChunkSize};
    for (; total / childSize >= std::int64_t{FanOut}; childSize *= std::int64_t{FanOut})
        ++level;
    for (std::int64_t first = 0; first < count(); --level, childSize /= std::int64_t{FanOut}) {
        if (total - first >= childSize && !visitPage(level, first, childSize, onKept, onDropped))
            throw Error{"the session is damaged: part of its index is missing", "use a copy"};
        first = total - total % childSize;
    }
}

// Says whether the page is still there.
bool OldEvents::visitPage(int level, std::int64_t first, std::int64_t childSize, const OnKept& onKept,
                          const OnDropped& onDropped) const
{
    constexpr auto Children = std::int64_t{FanOut};
    const auto childCount =
        std::size_t(std::min((m_data.lane(m_lane).total.count - first) / childSize, Children));
    const auto page = m_data.store().page(m_lane, level, first / childSize / Children, childCount);
    for (std::size_t place = 0; page && place < childCount && first < count(); ++place, first += childSize) {
        const auto events = level == 1
                                ? m_data.store().chunk(m_lane, first / childSize, ChunkSize, Reuse::Unlikely)
                                : nullptr;
        if (events)
            onKept(m_translation.of(m_track, *events));
        else if (level == 1 || !visitPage(level - 1, first, childSize / Children, onKept, onDropped))
            onDropped(level - 1, m_translation.of(m_track, (*page)[place]));
    }
    return page != nullptr;
}

} // namespace dwell
