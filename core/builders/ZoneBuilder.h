#pragma once

#include "core/builders/SessionBuilder.h"

namespace dwell {

// Takes one thread's zones in the order in which they end, and works out their self time.
class ZoneBuilder {
public:
    ZoneBuilder(SessionBuilder& builder, TrackId track) : m_builder{builder}, m_track{track} {}

    [[gnu::always_inline]] void add(int depth, Nanos start, Nanos end, NameId name, NameId tag = NameId::None,
                                    Value value = NoValue)
    {
        const Nanos childTime = close(depth, start, end);
        m_levels[std::size_t(depth)].lane->append({start, end, name, tag, childTime, value});
    }

    void add(int depth, Event zone, std::string_view text);

    // A zone that will never end. Returns false if the thread has too many of them to keep another.
    bool addUnfinished(int depth, const Event& event);
    void noteLoss();
    // What was open at this depth will not be added after all, so its children's time is its parent's.
    void dissolve(int depth);

    // Readies it for the zones of a new program in the same thread, unless it has some from after `time`.
    bool resumeAt(Nanos time);

    // Whether a zone that is said to be open has in fact been added.
    bool hasEnded(int depth, Nanos start) const;
    // The zones that are open now, beside those that stay unfinished.
    void setOpen(std::vector<OpenSpan> open);

private:
    // The zones at one depth since the last one above them ended.
    struct Level {
        LaneWriter* lane = nullptr;
        Nanos time = 0;
        Nanos timeBeforeLoss = 0;
        Nanos firstStart = Forever;
    };

    void deepen(int depth);

    // Charges the zone to its parent, and returns the time of its own children.
    [[gnu::always_inline]] Nanos close(int depth, Nanos start, Nanos end)
    {
        if (depth >= m_laneCount) [[unlikely]]
            deepen(depth);
        Level& level = m_levels[std::size_t(depth)];
        level.time += end - start;
        level.firstStart = std::min(level.firstStart, start);

        Level& below = m_levels[std::size_t(depth) + 1];
        // Children that start earlier belonged to a zone that was lost.
        const Nanos childTime = below.firstStart >= start ? below.time : below.time - below.timeBeforeLoss;
        below = {below.lane};
        return childTime;
    }

    SessionBuilder& m_builder;
    TrackId m_track;
    int m_laneCount = 0;
    std::vector<Level> m_levels; // one more than there are lanes
    std::vector<OpenSpan> m_unfinished;
    std::vector<OpenSpan> m_open;
    bool m_hasNewUnfinished = false;
};

} // namespace dwell
