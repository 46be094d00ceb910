#include "core/operators/misses/Verdict.h"

#include "core/model/ImportedWakeUps.h"
#include "core/operators/EachSpan.h"
#include "core/operators/blame/LockBlame.h"
#include "core/operators/threads/ThreadTimes.h"

namespace dwell {
namespace {

// Polled totals lag, so an amount may be entered this long after it accrued.
constexpr Nanos LedgerLag = 15 * Millisecond;
constexpr double MostOf = 0.8;

bool seesWakeUps(const Snapshot& data, ThreadId thread)
{
    return hasImportedWakeUps(data.info()) || std::ranges::any_of(data.tracksOf(thread), [&](TrackId id) {
               return data.track(id).role == Role::Runnable && data.track(id).source == Source::Tracepoints;
           });
}

class Judge {
public:
    Judge(const Snapshot& data, const Conduct& conduct, const Typical& typical, CallPaths& paths, Miss& miss)
        : m_data{data}, m_conduct{conduct}, m_typical{typical}, m_paths{paths}, m_miss{miss}
    {
    }

    std::vector<Episode> run()
    {
        const Delay main = mainDelay();
        const Episode* longest = m_conduct.longest(main);
        if (longest == nullptr)
            return {};
        m_miss.extra = std::max<Nanos>(extraOf(main), 0);
        m_miss.stretch = longest->range;
        m_miss.step = longest->step;
        m_miss.own.thread = longest->thread;
        switch (main) {
        case Delay::Work: explainWork(); break;
        case Delay::CpuWait: explainPreemption(); break;
        case Delay::LockWait: explainLock(*longest); break;
        case Delay::Blocked: explainBlocking(*longest); break;
        case Delay::Unknown: explainUnknown(*longest); break;
        }
        return std::move(m_cpuWaits);
    }

private:
    Nanos extraOf(Delay delay) const
    {
        return m_conduct.timeOf(delay) - (m_typical.median ? m_typical.median->timeOf(delay) : 0);
    }

    Nanos usualTime() const { return m_typical.median ? m_typical.median->split.total() : 0; }

    Delay mainDelay() const
    {
        const auto rank = [this](Delay delay) {
            return m_conduct.timeOf(delay) > 0 ? extraOf(delay) : -Forever;
        };
        const Delay largest = std::ranges::max(AllDelays, {}, rank);
        // Long work uses up its turn and so invites preemption. It is the cause if it would have been late
        // anyway.
        const Delay own = std::ranges::max({Delay::Work, Delay::LockWait}, {}, rank);
        const bool isEnough =
            usualTime() + extraOf(own) > m_miss.late.limit && extraOf(own) >= extraOf(largest) / 4;
        const bool isForCpu =
            largest == Delay::CpuWait || (largest == Delay::Blocked && m_conduct.timeOf(largest) > 0 &&
                                          mayHideWaitForCpu(*m_conduct.longest(largest)));
        return isForCpu && isEnough ? own : largest;
    }

    // Without wake-ups a sleep includes the wait for a CPU after it, of which polling gives the sum.
    bool mayHideWaitForCpu(const Episode& sleep) const
    {
        return sleep.state == &StateSplit::blocked && !seesWakeUps(m_data, *sleep.thread) &&
               !hasPolledStates(m_data, *sleep.thread) &&
               double(polledAmount(sleep, Role::Runnable, 1, 1)) >=
                   MostOf * double(std::min(sleep.range.length(), extraOf(Delay::Blocked)));
    }

    // Zones around the late one say nothing about it.
    std::vector<NameId> pathOf(const ZoneTime& zone) const
    {
        const Lane& lane = m_data.lane(m_miss.late.span.lane);
        const bool isInside = m_data.track(lane.track).role == Role::Zones &&
                              m_miss.late.span.event.range().contains(zone.inside);
        return zonePathOf(m_data, zone, isInside ? std::size_t(lane.depth) + 1 : 0);
    }

    void locate(const Episode& episode)
    {
        ZoneTimes times;
        if (!m_conduct.isEstimate)
            addZoneTimes(m_data, *episode.thread, episode.range, times);
        const auto most =
            std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second.self; });
        if (most != times.end() && most->second.self >= episode.range.length() / 2)
            m_miss.own.zones = pathOf(most->second);
    }

    // Returns whether it is a zone that typical spans lack.
    bool findGrowth()
    {
        const auto growthOf = [](const std::map<NameId, Nanos>& usual, NameId name, Nanos time) {
            const auto found = usual.find(name);
            return time - (found == usual.end() ? 0 : found->second);
        };
        const std::map<NameId, Nanos> steps = stepTimes(m_conduct);
        if (!steps.empty())
            m_miss.step = std::ranges::max_element(steps, {}, [&](const auto& step) {
                              return growthOf(m_typical.steps, step.first, step.second);
                          })->first;

        const ZoneTimes zones = workingZoneTimes(m_data, m_conduct);
        const auto growthOfZone = [&](const auto& zone) {
            return growthOf(m_typical.zones, zone.first, zone.second.self);
        };
        const auto grown = std::ranges::max_element(zones, {}, growthOfZone);
        if (grown == zones.end() || growthOfZone(*grown) < m_miss.extra / 3)
            return false;
        m_miss.own.thread = grown->second.thread;
        m_miss.own.zones = pathOf(grown->second);
        return m_typical.median && !m_typical.zones.contains(grown->first);
    }

    // Names the functions that were sampled more than in a typical span.
    void findFunctions(const PathCosts& costs)
    {
        std::map<CallPath, double> excess;
        for (const auto& [path, weight] : costs.weights) {
            const auto usual = m_typical.cpu.find(path);
            excess[path] = std::max(weight - (usual == m_typical.cpu.end() ? 0 : usual->second), 0.0);
        }
        const CallPath path = majorityPathOf(excess);
        std::optional<std::size_t> firstRare;
        for (std::size_t length = 1; length <= path.size() && !firstRare && !m_typical.cpu.empty();
             ++length) {
            if (weightBelow(m_typical.cpu, std::span{path}.first(length)) == 0)
                firstRare = length - 1;
        }
        m_miss.own.samples = costs.samples;
        // One sample may as well be from the part that took as long as ever.
        if (costs.samples > 1 || firstRare ||
            double(m_miss.extra) >= MostOf * double(m_conduct.timeOf(Delay::Work)))
            m_miss.own.functions = abridge(m_paths.table(), path, firstRare);
    }

    Nanos polledAmount(const Episode& episode, Role role, Nanos lag, int sign) const
    {
        Nanos sum = 0;
        forEachSpan(m_data, *episode.thread, role, Shape::Amounts,
                    {episode.range.begin, episode.range.end + lag}, [&](const Event& amount) {
                        sum += std::clamp<Value>(amount.value, -Second * 3600, Second * 3600) * sign;
                    });
        return sum;
    }

    PathCosts workSamples(const std::function<bool(Nanos)>& accepts)
    {
        PathCosts costs;
        for (const Episode& each : m_conduct.episodes) {
            if (each.delay == Delay::Work)
                m_paths.addSamples(m_data, *each.thread, each.range, costs, accepts);
        }
        return costs;
    }

    void explainWork()
    {
        static const Conduct none;
        const Conduct& usual = m_typical.median ? *m_typical.median : none;
        const double slowing =
            m_conduct.kilohertz && usual.kilohertz > 0 ? 1 - *m_conduct.kilohertz / *usual.kilohertz : 0;
        if (slowing > 0 && slowing * double(m_conduct.timeOf(Delay::Work)) >= double(m_miss.extra) / 2) {
            m_miss.cause = Cause::Frequency;
            m_miss.kilohertz = {*m_conduct.kilohertz, *usual.kilohertz};
            return;
        }
        const bool isNewZone = findGrowth();
        if (m_conduct.faultTime > usual.faultTime &&
            m_conduct.faultTime - usual.faultTime >= m_miss.extra / 2) {
            m_miss.cause = Cause::Faults;
            m_miss.faults = m_conduct.faults;
            // Without root the faults themselves are not sampled, so most samples are of other code.
            const PathCosts amid = workSamples([this](Nanos time) { return m_conduct.isAmidFaults(time); });
            m_miss.own.functions = abridge(m_paths.table(), majorityPathOf(amid.weights));
            m_miss.own.samples = amid.samples;
            return;
        }
        const PathCosts costs = workSamples({});
        findFunctions(costs);
        m_miss.cause = Cause::Work;
        // A virtual CPU that is not running looks busy, but is not sampled.
        if (!isNewZone &&
            weightBelow(costs.weights, {}) <
                double(m_conduct.timeOf(Delay::Work)) - double(m_miss.extra) / 2 &&
            double(polledAmount(*m_conduct.longest(Delay::Work), Role::Running, LedgerLag, -1)) >
                MostOf * double(m_miss.extra)) {
            m_miss.cause = Cause::Unknown;
            m_miss.doubt = Doubt::Stolen;
        }
    }

    void explainPreemption()
    {
        m_miss.cause = Cause::Preempted;
        locate(*m_conduct.longest(Delay::CpuWait));
        std::ranges::copy_if(m_conduct.episodes, std::back_inserter(m_cpuWaits),
                             [](const Episode& each) { return each.delay == Delay::CpuWait; });
        m_miss.isByStranger = !m_conduct.isEstimate && !seesWakeUps(m_data, *m_miss.own.thread);
        m_miss.doubt = m_conduct.isEstimate  ? Doubt::NoStates
                       : m_miss.isByStranger ? Doubt::None
                                             : Doubt::NoTask;
    }

    // The thread was ready from here on, although its states do not say so.
    void explainHiddenWait(const Episode& wait)
    {
        m_miss.cause = Cause::Preempted;
        m_miss.doubt = Doubt::NoTask;
        m_miss.stretch = wait.range;
        m_cpuWaits = {wait};
        const Nanos unseen =
            seesWakeUps(m_data, *wait.thread) ? 0 : std::min(wait.range.length(), m_miss.split.blocked);
        m_miss.split.blocked -= unseen;
        m_miss.split.runnable += unseen;
    }

    void explainLock(const Episode& episode)
    {
        m_miss.cause = Cause::Blocked;
        m_miss.doubt = Doubt::NoHolder;
        locate(episode);
        const LockBlame blame = blameLocks(m_data, {.range = m_miss.window(), .threads = {*episode.thread}},
                                           {.grouping = Grouping::ByThread}, {});
        if (blame.locks.empty())
            return;
        const ContendedLock& lock = blame.locks.front();
        const TimeRange wait = m_miss.stretch = lock.longest.clippedTo(m_miss.window());
        const auto holder =
            std::ranges::max_element(lock.holders, {}, [](const auto& entry) { return entry.second; });
        if (holder == lock.holders.end()) {
            m_miss.lock = lock.address;
            return;
        }
        // The lock may have been free for most of the wait, and too briefly held to matter.
        const TimeRange held = wait.clippedTo({-Forever, lock.lastRelease});
        const TimeRange waking{held.end, wait.end};
        if (lock.waitCount == 1 && waking.length() > held.length() &&
            usualTime() + held.length() <= m_miss.late.limit) {
            const auto last = std::ranges::find_if(
                m_conduct.episodes, [&](const Episode& each) { return each.range.end >= wait.end; });
            explainHiddenWait({.range = waking, .thread = episode.thread, .cpu = last->cpu});
            return;
        }
        m_miss.lock = lock.address;
        m_miss.doubt = Doubt::None;
        m_miss.stretch = held.isEmpty() ? wait : held;
        m_miss.other = {holder->first, mainZonesIn(m_data, holder->first, m_miss.stretch)};
        std::map<CallPath, double> weights;
        for (const StackCost& each : blame.caused.stacks) {
            if (each.thread == holder->first) {
                weights[m_paths.of(Value(each.stack))] += double(each.cost.weight);
                m_miss.other.samples += each.cost.samples;
            }
        }
        m_miss.other.functions = abridge(m_paths.table(), majorityPathOf(weights));
    }

    void explainBlocking(const Episode& episode)
    {
        m_miss.cause = Cause::Blocked;
        locate(episode);
        const bool knowsWaker = seesWakeUps(m_data, *episode.thread);
        m_miss.doubt = knowsWaker ? Doubt::None : Doubt::NoWaker;
        if (episode.waker && episode.waker != episode.thread)
            m_miss.other = activityOf(m_data, m_paths, *episode.waker, episode.range);
        if (m_conduct.isEstimate)
            return;
        // A polled stack was seen in the last sleep of its span.
        forEachSpan(m_data, *episode.thread, Role::Waits, Shape::Spans, episode.range,
                    [&](const Event& wait) {
                        if (wait.end > episode.range.begin + episode.range.length() / 2 &&
                            wait.end <= episode.range.end)
                            m_miss.own.functions = abridge(m_paths.table(), m_paths.withCallOf(wait.value));
                    });

        if (!mayHideWaitForCpu(episode))
            return;
        if (episode.range.end <= m_miss.late.span.event.start) {
            m_miss.own.functions.clear();
            explainHiddenWait(episode);
        } else {
            m_miss.cause = Cause::Unknown;
            m_miss.doubt = Doubt::MaybeQueued;
        }
    }

    void explainUnknown(const Episode& episode)
    {
        findGrowth();
        const bool hasExactStates =
            episode.thread && std::ranges::any_of(m_data.tracksOf(*episode.thread), [this](TrackId id) {
                return m_data.track(id).role == Role::Running && m_data.track(id).shape == Shape::Spans;
            });
        m_miss.doubt = !episode.thread  ? Doubt::NoThread
                       : hasExactStates ? Doubt::LostStates
                                        : Doubt::NoStates;
    }

    const Snapshot& m_data;
    const Conduct& m_conduct;
    const Typical& m_typical;
    CallPaths& m_paths;
    Miss& m_miss;
    std::vector<Episode> m_cpuWaits;
};

} // namespace

std::vector<Episode> judge(const Snapshot& data, const Conduct& conduct, const Typical& typical,
                           CallPaths& paths, Miss& miss)
{
    return Judge{data, conduct, typical, paths, miss}.run();
}

} // namespace dwell
