#pragma once

#include "core/builders/Sink.h"

#include <set>

namespace dwell {

// Counts what a recording produces and loses. It never throws: once the sink behind it has failed or has had
// its last commit, it only counts.
class CountingSink : public Sink {
public:
    explicit CountingSink(Sink& sink) : m_sink{sink} {}

    void append(LaneId lane, const Track& track, Events events) override;
    void setDeadline(NameId name, const Deadline& deadline) override;
    void commit(CatalogChanges changes) override;

    const std::optional<std::string>& failure() const { return m_failure; }
    std::int64_t lostEvents() const { return m_lostEvents; }
    // Such a loss has no count.
    bool hasDamage() const { return !m_damaged.empty(); }
    // Whether stored or lost.
    std::int64_t probeEvents() const { return m_probeEvents; }

private:
    template <typename Call>
    void passOn(Call call);
    void distrustSpoiledCounts(CatalogChanges& changes);

    Sink& m_sink;
    bool m_isClosed = false;
    std::optional<std::string> m_failure;
    std::int64_t m_lostEvents = 0;
    std::int64_t m_probeEvents = 0;
    std::set<Source> m_damaged;
};

// What CountingSink::probeEvents was at the session's last commit.
std::int64_t probeEventsIn(const Catalog& catalog);

} // namespace dwell
