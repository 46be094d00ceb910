#include "core/operators/series/FrequencyProfile.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/lanes/Remains.h"
#include "core/operators/EachSpan.h"
#include "core/operators/Rate.h"
#include "core/operators/series/Combine.h"
#include "core/operators/series/RunningFrequency.h"

#include <cmath>
#include <mutex>
#include <set>

namespace dwell {
namespace {

// The kernel counts in steps of 10 ms, and its counts are read ten times a second.
constexpr Nanos ShortestCountedWindow = 500 * Millisecond;

// Each CPU is in one: a domain with its members, or a CPU alone.
struct Group {
    CpuList cpus;
    CpuResidency* domain = nullptr;
    std::vector<CpuResidency*> members; // by place in `cpus`; null without a frequency track
};

FrequencySequence countTransitions(const Snapshot& data, CpuResidency& cpu, TimeRange window,
                                   const std::stop_token& stop)
{
    FrequencySequence sequence;
    if (const std::optional<double> first = StepReader{data, cpu.track}.at(window.begin).level)
        sequence.add(std::int64_t(*first));
    bool isPolled = data.track(cpu.track).source == Source::Sysfs;
    const LaneId lane = data.lanesOf(cpu.track).front();
    const auto count = [&](double khz, FrequencyOrigin origin, std::int64_t times) {
        isPolled = isPolled || (khz >= 0 && origin == FrequencyOrigin::Polled);
        if (khz >= 0 && origin != FrequencyOrigin::Initial)
            cpu.transitions[khz] += times;
    };
    const auto countSlice = [&](const Slice& slice) {
        throwIfStopped(stop);
        for (std::size_t index = slice.first; index < slice.last; ++index) {
            const double khz = toLevel(slice.events.value(index));
            count(khz, FrequencyOrigin{slice.events.field(0, index)}, 1);
            if (khz >= 0 && slice.events.starts[index] > window.begin)
                sequence.add(std::int64_t(khz));
        }
    };
    const std::vector<IndexRange> parts = visitRemains(
        data, lane, startingIn(data, lane, {window.begin, window.end + 1}), [&](const Cohort& cohort) {
            count(toLevel(cohort.likeness.value), FrequencyOrigin{cohort.likeness.kind},
                  cohort.figures.count);
        });
    for (const IndexRange part : parts)
        scan(data, lane, part, countSlice);
    if (parts.size() > 1 || !droppedIn(data, lane, window).empty())
        sequence = {};
    cpu.method = isPolled ? FrequencyMethod::Polling : FrequencyMethod::Events;
    return sequence;
}

// Takes from the active time of a CPU or domain where it is idle or may be.
class Inactivity {
public:
    Inactivity(const Snapshot& data, CpuResidency& owner, Nanos knownFrom)
        : m_owner{&owner}, m_knownFrom{knownFrom}, m_all{data, owner.track}, m_unknown{data, owner.track}
    {
    }

    void add(std::span<const TimeRange> ranges)
    {
        for (const TimeRange range : ranges) {
            m_all.add(range);
            if (range.begin < m_knownFrom)
                m_unknown.add({range.begin, std::min(range.end, m_knownFrom)});
        }
    }

    void apply()
    {
        std::map<double, Nanos>& active = m_owner->active.byLevel;
        for (const auto& [khz, time] : m_all.take().byLevel) {
            active[khz] -= time;
            if (active[khz] <= 0)
                active.erase(khz);
        }
        m_owner->activityUnknown += m_unknown.take().known();
    }

private:
    CpuResidency* m_owner;
    Nanos m_knownFrom;
    ResidencyTally m_all;
    ResidencyTally m_unknown;
};

// A domain is active where not all of its CPUs are idle or unknown.
void subtractInactivity(const Snapshot& data, const Group& group, const std::map<int, TrackId>& idleTracks,
                        TimeRange part, std::mutex& results, const std::stop_token& stop)
{
    std::vector<Condition> conditions;
    std::vector<std::optional<Inactivity>> tallies(group.cpus.size() + 1);
    for (std::size_t index = 0; index < group.cpus.size(); ++index) {
        const std::optional<TrackId> idle = firstTrackOf(idleTracks, {&group.cpus[index], 1});
        conditions.push_back({idle, idle ? activityKnownFrom(data, *idle) : Forever});
        if (group.members[index])
            tallies[index].emplace(data, *group.members[index], conditions.back().until);
    }
    if (group.domain)
        tallies.back().emplace(data, *group.domain,
                               std::ranges::max(conditions, {}, &Condition::until).until);
    combine(data, conditions, part, stop, [&](std::size_t index, std::span<const TimeRange> ranges) {
        if (std::optional<Inactivity>& tally = tallies[index])
            tally->add(ranges);
    });
    const std::scoped_lock lock{results};
    for (std::optional<Inactivity>& tally : tallies) {
        if (tally)
            tally->apply();
    }
}

void addActivityFromEvents(const Snapshot& data, FrequencyProfile& profile, std::span<const Group> groups,
                           const std::map<int, TrackId>& idleTracks, const std::stop_token& stop)
{
    for (auto* scope : {&profile.cpus, &profile.domains}) {
        for (CpuResidency& each : *scope) {
            each.activity = ActivityMethod::IdleEvents;
            each.active.byLevel = each.total.byLevel;
            if (droppedIn(data, data.lanesOf(each.track).front(), profile.window).empty())
                continue;
            // Idle time cannot be taken from frequencies whose times are gone.
            ResidencyTally kept{data, each.track};
            kept.add(profile.window);
            each.active.byLevel = kept.take().byLevel;
            each.activityUnknown = std::max<Nanos>(each.total.known() - each.active.known(), 0);
        }
    }
    // Few domains would leave workers without work, so the window is cut too.
    const std::size_t partCount = (workerCount() + groups.size() - 1) / groups.size();
    const auto edge = [&](std::size_t part) {
        return part == partCount
                   ? profile.window.end
                   : profile.window.begin + profile.window.length() / Nanos(partCount) * Nanos(part);
    };
    std::mutex results;
    parallelFor(groups.size() * partCount, [&](std::size_t index, std::size_t) {
        const std::size_t part = index % partCount;
        subtractInactivity(data, groups[index / partCount], idleTracks, {edge(part), edge(part + 1)}, results,
                           stop);
    });
}

// Load does not tell whether CPUs were busy at the same time, so a domain gets the least it can have had.
void estimateActivityFromLoad(const Snapshot& data, const Group& group,
                              const std::map<int, TrackId>& loadTracks, TimeRange window)
{
    for (CpuResidency* cpu : group.members) {
        const std::optional<TrackId> load = cpu ? firstTrackOf(loadTracks, cpu->cpus) : std::nullopt;
        if (!load || data.track(*load).source != Source::Proc)
            continue;
        ResidencyTally tally{data, cpu->track};
        forEachSpan(data, *load, window, [&](const Event& event) {
            const TimeRange part = event.range().clippedTo(window);
            if (!part.isEmpty())
                tally.addAmount(part, double(std::min(event.value, event.duration())) *
                                          double(part.length()) / double(event.duration()));
        });
        const LevelTimes busy = tally.take();
        for (CpuResidency* owner : {cpu, group.domain}) {
            if (!owner)
                continue;
            owner->activity = ActivityMethod::Load;
            for (const auto& [khz, time] : owner->total.byLevel)
                owner->active.byLevel[khz] = std::max(owner->active.at(khz), std::min(time, busy.at(khz)));
        }
    }
}

// Polls miss what lasts less than their period, and the kernel's counts do not.
void preferStatistics(CpuResidency& residency, const LevelTimes& counted)
{
    const Nanos known = residency.total.known();
    Nanos uncounted = 0;
    for (const auto& [khz, time] : residency.total.byLevel)
        uncounted += counted.at(khz) == 0 ? time : 0;
    // Then the polls are measurements, and the counts mere requests.
    if (known == 0 || uncounted * 10 > known)
        return;

    LevelTimes total{.unknown = residency.total.unknown};
    LevelTimes active;
    const double scale = double(known) / double(counted.known());
    Nanos countedSoFar = 0;
    Nanos given = 0;
    for (const auto& [khz, time] : counted.byLevel) {
        countedSoFar += time;
        const Nanos share = std::llround(double(countedSoFar) * scale) - given;
        given += total.byLevel[khz] = share;
        if (const Nanos polled = residency.total.at(khz); polled > 0)
            active.byLevel[khz] =
                std::llround(double(share) * double(residency.active.at(khz)) / double(polled));
    }
    residency.method = FrequencyMethod::Statistics;
    residency.total = std::move(total);
    residency.active = std::move(active);
}

void applyStatistics(const Snapshot& data, std::span<const Group> groups, TimeRange window)
{
    std::map<int, LevelTimes> counted;
    for (const TrackId id : data.tracksWith(Role::FrequencyTime)) {
        const Track& track = data.track(id);
        if (const Nanos time = std::llround(amountIn(data, id, window)); time > 0 && track.cpu)
            counted[*track.cpu].byLevel[double(std::strtoll(data.name(track.name).c_str(), nullptr, 10))] +=
                time;
    }
    for (const Group& group : groups) {
        const auto found = counted.find(group.cpus.front());
        if (found == counted.end())
            continue;
        std::vector<CpuResidency*> owners = group.members;
        owners.push_back(group.domain);
        for (CpuResidency* owner : owners) {
            if (owner && owner->method == FrequencyMethod::Polling)
                preferStatistics(*owner, found->second);
        }
    }
}

void keepRunningTime(const Snapshot& data, const Selection& selection, std::span<const Group> groups,
                     const std::stop_token& stop)
{
    std::map<int, LevelTimes> byCpu;
    std::mutex results;
    forEachRunningFrequency(data, selection, stop, [&](ThreadId, const std::map<int, LevelTimes>& own) {
        const std::scoped_lock lock{results};
        for (const auto& [cpu, times] : own)
            byCpu[cpu].add(times);
    });
    for (const Group& group : groups) {
        for (std::size_t index = 0; index < group.cpus.size(); ++index) {
            for (CpuResidency* owner : {group.members[index], group.domain}) {
                if (!owner)
                    continue;
                owner->activity = ActivityMethod::Running;
                owner->total.add(byCpu[group.cpus[index]]);
                owner->active.byLevel = owner->total.byLevel;
            }
        }
    }
}

// Adds the domains to a profile that has its CPUs.
std::vector<Group> groupCpus(const Snapshot& data, FrequencyProfile& profile,
                             std::span<const FrequencySequence> sequences)
{
    std::map<int, CpuResidency*> ungrouped;
    for (CpuResidency& cpu : profile.cpus)
        ungrouped[cpu.cpus.front()] = &cpu;
    const std::vector<CpuList> domains = domainsOf(data.info()).domains;
    profile.domains.reserve(domains.size()); // groups point into it
    std::vector<Group> groups;
    for (const CpuList& cpus : domains) {
        Group group{cpus};
        const FrequencySequence* first = nullptr;
        for (const int number : cpus) {
            const auto entry = ungrouped.extract(number);
            CpuResidency* cpu = group.members.emplace_back(entry ? entry.mapped() : nullptr);
            if (!cpu)
                continue;
            if (!group.domain) {
                group.domain = &profile.domains.emplace_back(*cpu);
                group.domain->cpus = cpus;
            }
            const FrequencySequence& sequence = sequences[std::size_t(cpu - profile.cpus.data())];
            if (sequence.length() > 0 && !first)
                first = &sequence;
            else if (sequence.length() > 0 && !first->matches(sequence))
                group.domain->isCoherent = false;
        }
        if (group.domain)
            groups.push_back(std::move(group));
    }
    for (const auto& [number, cpu] : ungrouped)
        groups.push_back({{number}, nullptr, {cpu}});
    return groups;
}

template <typename Amount>
std::map<double, Amount> binnedMap(const std::map<double, Amount>& exact, double width)
{
    std::map<double, Amount> bins;
    for (const auto& [khz, amount] : exact)
        bins[width > 0 ? std::round(khz / width) * width : khz] += amount;
    return bins;
}

} // namespace

std::optional<Nanos> CpuResidency::activeAt(double khz) const
{
    // An estimate has an entry for each frequency that it has grounds for.
    if (activity == ActivityMethod::None ||
        (activity == ActivityMethod::Load && !active.byLevel.contains(khz)))
        return std::nullopt;
    return active.at(khz);
}

std::int64_t CpuResidency::transitionCount() const
{
    std::int64_t sum = 0;
    for (const auto& [khz, count] : transitions)
        sum += count;
    return sum;
}

std::vector<const CpuResidency*> FrequencyProfile::groups() const
{
    std::vector<const CpuResidency*> all;
    std::set<int> grouped;
    for (const CpuResidency& domain : domains) {
        all.push_back(&domain);
        grouped.insert(domain.cpus.begin(), domain.cpus.end());
    }
    for (const CpuResidency& cpu : cpus) {
        if (!grouped.contains(cpu.cpus.front()))
            all.push_back(&cpu);
    }
    std::ranges::sort(all, {}, [](const CpuResidency* each) { return each->cpus.front(); });
    return all;
}

TimeRange windowOf(const Snapshot& data, const Selection& selection)
{
    return selection.rangeOrAll().clippedTo(data.range());
}

bool picksRunning(const Selection& selection)
{
    return !selection.threads.empty() || selection.picksSpans();
}

CpuList domainOf(const FrequencyDomains& all, int cpu)
{
    const auto found = std::ranges::find_if(
        all.domains, [cpu](const CpuList& cpus) { return std::ranges::binary_search(cpus, cpu); });
    return found == all.domains.end() ? CpuList{cpu} : *found;
}

std::map<int, TrackId> tracksByCpu(const Snapshot& data, Role role)
{
    std::map<int, TrackId> tracks;
    for (const TrackId track : data.tracksWith(role)) {
        if (const std::optional<int> cpu = data.track(track).cpu)
            tracks.emplace(*cpu, track);
    }
    return tracks;
}

std::map<std::string, TrackId> tracksByName(const Snapshot& data, Role role)
{
    std::map<std::string, TrackId> tracks;
    for (const TrackId track : data.tracksWith(role))
        tracks.emplace(data.name(data.track(track).name), track);
    return tracks;
}

Nanos activityKnownFrom(const Snapshot& data, TrackId idle)
{
    const LaneId lane = data.lanesOf(idle).front();
    if (data.lane(lane).total.count > 0)
        return data.lane(lane).total.start;
    return data.openSpansOf(lane).empty() ? Forever : data.openSpansOf(lane).front().start;
}

std::optional<TrackId> firstTrackOf(const std::map<int, TrackId>& tracks, std::span<const int> cpus)
{
    for (const int cpu : cpus) {
        if (const auto found = tracks.find(cpu); found != tracks.end())
            return found->second;
    }
    return std::nullopt;
}

FrequencyProfile frequencyProfile(const Snapshot& data, const Selection& selection, Depth depth,
                                  const std::stop_token& stop)
{
    FrequencyProfile profile{windowOf(data, selection)};
    for (const auto& [cpu, track] : tracksByCpu(data, Role::Frequency))
        profile.cpus.push_back({{cpu}, track});
    if (profile.cpus.empty())
        return profile;
    std::vector<FrequencySequence> sequences(profile.cpus.size());
    parallelFor(profile.cpus.size(), [&](std::size_t index, std::size_t) {
        CpuResidency& cpu = profile.cpus[index];
        sequences[index] = countTransitions(data, cpu, profile.window, stop);
        if (!picksRunning(selection))
            cpu.total = residencyOf(data, cpu.track, profile.window);
    });
    const std::vector<Group> groups = groupCpus(data, profile, sequences);
    if (picksRunning(selection)) {
        keepRunningTime(data, selection, groups, stop);
        return profile;
    }

    const bool isCountable = profile.window.length() >= ShortestCountedWindow;
    const std::map<int, TrackId> idleTracks = tracksByCpu(data, Role::IdleState);
    if (depth == Depth::WithActivity && !idleTracks.empty()) {
        addActivityFromEvents(data, profile, groups, idleTracks, stop);
    } else if (depth == Depth::WithActivity && isCountable) {
        const std::map<int, TrackId> loadTracks = tracksByCpu(data, Role::CpuBusy);
        for (const Group& group : groups)
            estimateActivityFromLoad(data, group, loadTracks, profile.window);
    }
    if (isCountable && idleTracks.empty())
        applyStatistics(data, groups, profile.window);
    return profile;
}

double binWidthFor(const CpuResidency& residency, std::size_t mostBins)
{
    std::map<double, Nanos> seen = residency.total.byLevel;
    for (const auto& [khz, count] : residency.transitions)
        seen.try_emplace(khz);
    if (seen.size() <= mostBins)
        return 0;
    const double least = (seen.rbegin()->first - seen.begin()->first) / double(mostBins - 1);
    const double decade = std::pow(10, std::max(std::floor(std::log10(least)), 0.0));
    for (const double factor : {1.0, 2.0, 5.0}) {
        if (decade * factor >= least)
            return decade * factor;
    }
    return decade * 10;
}

CpuResidency binned(const CpuResidency& residency, double width)
{
    CpuResidency coarse = residency;
    coarse.total.byLevel = binnedMap(residency.total.byLevel, width);
    coarse.active.byLevel = binnedMap(residency.active.byLevel, width);
    coarse.transitions = binnedMap(residency.transitions, width);
    return coarse;
}

} // namespace dwell
