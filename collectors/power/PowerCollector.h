#pragma once

#include "collectors/Collector.h"
#include "collectors/power/PowerTracepoints.h"
#include "collectors/power/SyntheticPower.h"
#include "collectors/power/SysfsPoller.h"

#include <set>

namespace dwell {

// Frequencies, idle states, limits, governors, hotplug, clocks, devfreq and thermal zones: from tracepoints
// where they are allowed and speak, and from sysfs otherwise.
class PowerCollector : public Collector {
public:
    explicit PowerCollector(SessionBuilder& builder, std::string root = sysfsRoot());

    // For the bundled example alone: makes frequencies up if the machine reports none.
    void allowSyntheticData() { m_allowsSynthetic = true; }
    // Takes its time, so call it before the session begins.
    void prepare(bool mayTrace);
    void start(Nanos begin) override;

    Nanos poll(Nanos now) override;
    void prepareCommit(Nanos now) override;
    void finish(Nanos end) override;

private:
    // How a domain's frequency is known.
    enum class Mode {
        Polled,
        Hoping,  // for events, while an occasional reading checks that none is due
        Doubted, // one reading disagreed, which may have overtaken its event
        Silent,  // another did too, so it is polled until an event comes
        Traced,
    };

    struct Domain {
        const Policy& policy;
        Mode mode = Mode::Polled;
        std::int64_t khz = 0;
        bool hasLimits = false;
    };

    void openTracepoints(bool mayTrace);
    void describe();
    // Returns how full the fullest ring was.
    double gather(const PowerTracepoints::IdleVisitor& visitIdle);
    double catchUp(Nanos time);
    void applyUntil(Nanos time);
    void apply(const PowerEvent& event);
    void applyToDomain(Domain& domain, const PowerEvent& event);
    void applyReading(Domain& domain, Nanos time, std::int64_t khz);
    void applyHotplug(const PowerEvent& event);
    void applyToClock(const PowerEvent& event);
    void noteLoss(TimeRange range, GapReason reason, std::int64_t count);
    void setMode(Domain& domain, Mode mode);
    void setFrequency(Domain& domain, Nanos time, std::int64_t khz,
                      void (FrequencyBuilder::*set)(Nanos, int, std::int64_t));
    FrequencyBuilder& builderOf(const Domain& domain)
    {
        return domain.mode == Mode::Polled ? m_polled : m_traced;
    }

    SessionBuilder& m_builder;
    FrequencyBuilder m_traced{m_builder, Source::Power};
    FrequencyBuilder m_polled{m_builder, Source::Sysfs};
    PowerFiles m_files;
    std::optional<PowerTracepoints> m_tracepoints;
    std::optional<SysfsPoller> m_poller;
    bool m_allowsSynthetic = false;
    std::optional<SyntheticPower> m_synthetic;

    std::vector<Domain> m_domains;
    std::map<int, std::size_t> m_domainOfCpu;
    std::set<int> m_offline;
    std::map<std::string, bool> m_clockHasRate;
    std::vector<PowerEvent> m_waiting;
    TimeRange m_session{Forever, Forever};
};

} // namespace dwell
