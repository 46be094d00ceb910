#pragma once

#include "core/operators/spans/NameSieve.h"
#include "core/operators/spans/SpanSearch.h"

namespace dwell {

// One pass over the single events of a selection: those that start in its range and belong to its threads,
// their processes or the machine. Where it picks spans, it takes those, the metrics of that name, and
// whatever else starts inside them on their threads.
struct Reading {
    const Snapshot& data;
    Selection selection;
    std::stop_token stop;
    std::function<void(std::int64_t eventCount)> onRead; // selected or not; may be empty
    Reuse ofShortReads = Reuse::Unlikely;
};

inline bool isOfRequests(Role role)
{
    return role == Role::Requests || role == Role::RequestSteps || role == Role::LooseRequests;
}

// The tracks that may hold any of its events, in the order of their ids.
std::vector<TrackId> tracksIn(const Snapshot& data, const Selection& selection);

// Steps through the selected events of one lane, in order, and then through its open spans. It holds one
// chunk at a time, and the reading must outlive it.
class LaneCursor {
public:
    // It may leave out events that end before `endsFrom`.
    LaneCursor(const Reading& reading, LaneId lane, Nanos endsFrom = -Forever);

    // Moves to the first or next event, and says whether there is one.
    bool next() { return ++m_place < m_picked.size() || load(); }

    const Track& track() const { return m_track; }
    int depth() const { return m_depth; }
    const Events& events() const { return *m_events; }
    std::size_t index() const { return m_picked[m_place]; }
    // In its lane, where open spans come after the others.
    std::int64_t number() const { return m_base + std::int64_t(index()); }
    bool isUnfinished() const { return m_hasReachedOpenSpans; }

    Nanos start() const { return m_events->starts[index()]; }
    Nanos end() const { return m_events->ends[index()]; }
    NameId name() const { return m_events->names[index()]; }
    Value value() const { return m_events->value(index()); }
    Value field(std::size_t column) const { return m_events->field(column, index()); }

private:
    bool load();
    void loadOpenSpans();
    void pick(const Slice& slice);
    void keepInsideSpans(const Slice& slice);

    const Reading& m_reading;
    LaneId m_lane;
    int m_depth;
    const Track& m_track;
    bool m_holdsSpans; // that a selection picks by themselves
    std::vector<IndexRange> m_parts;
    std::size_t m_nextPart = 0;
    NameSieve m_sieve;
    std::shared_ptr<const Events> m_events;
    std::int64_t m_base = 0;
    std::vector<std::uint32_t> m_picked;
    std::size_t m_place = 0;
    bool m_hasReachedOpenSpans = false;
};

} // namespace dwell
