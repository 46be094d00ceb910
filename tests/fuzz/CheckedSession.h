#pragma once

#include "core/builders/Sink.h"

namespace dwell::fuzz {

// Expects that the events are in order, and that the codec gives them back.
void expectStorable(const Events& events);

// Stores nothing, but expects what it is given to make a session that opens and refers only to what it has.
class CheckedSession : public Sink {
public:
    void append(LaneId lane, const Track& track, Events events) override;
    void commit(CatalogChanges changes) override;

private:
    void expectSound(const Track& track, const Events& events) const;

    Catalog m_catalog;
    StackTable m_stacks;
    std::vector<std::pair<LaneId, Events>> m_uncommitted;
    std::map<TrackId, std::vector<OpenSpan>> m_openSpans;
};

} // namespace dwell::fuzz
