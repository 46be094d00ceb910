#include "core/operators/misses/Misses.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/lanes/Memo.h"
#include "core/operators/misses/Displacers.h"
#include "core/operators/misses/Incidents.h"
#include "core/operators/misses/Verdict.h"
#include "core/operators/spans/Lateness.h"

namespace dwell {
namespace {

// Neighbours share their chunks.
constexpr std::size_t MissesInATask = 32;

using Typicals = std::map<std::pair<LaneId, NameId>, Typical>;

std::vector<Miss> worstOf(std::vector<LateSpan> spans, std::size_t most)
{
    if (spans.size() > most) {
        std::ranges::stable_sort(spans, std::greater{}, &LateSpan::lateness);
        spans.resize(most);
    }
    std::ranges::stable_sort(
        spans, {}, [](const LateSpan& each) { return std::pair{each.release, -each.span.event.end}; });
    std::vector<Miss> misses(spans.size());
    for (std::size_t index = 0; index < spans.size(); ++index)
        misses[index].late = spans[index];
    return misses;
}

class Inquiry {
public:
    Inquiry(const Snapshot& data, Misses& result, const std::stop_token& stop)
        : m_data{data},
          m_result{result},
          m_stop{stop},
          m_reader{data},
          m_paths(workerCount(), CallPaths{data.stacks()}),
          m_predecessors{predecessorsOf(data, result.misses)},
          m_cpuWaits(result.misses.size())
    {
    }

    void findTypicals()
    {
        std::vector<std::pair<Typical*, const LateSpan*>> wanted;
        for (const Miss& miss : m_result.misses) {
            if (const auto [entry, isNew] = m_typicals.try_emplace(typicalKeyOf(m_data, miss.late.span));
                isNew)
                wanted.emplace_back(&entry->second, &miss.late);
        }
        parallelFor(wanted.size(), [&](std::size_t index, std::size_t worker) {
            throwIfStopped(m_stop);
            *wanted[index].first =
                typicalOf(m_data, m_result.selection, *wanted[index].second, m_reader, m_paths[worker]);
        });
        m_result.lacksTypical =
            std::ranges::any_of(m_typicals, [](const auto& entry) { return entry.second.lacksDetail; });
    }

    void findCauses()
    {
        forEachMiss([this](Miss& miss, std::size_t index, CallPaths& paths) {
            const Typical& typical = m_typicals.at(typicalKeyOf(m_data, miss.late.span));
            const Conduct conduct = m_reader.read(m_data, miss.late.span, miss.late.release);
            miss.split = conduct.split;
            miss.isEstimate = conduct.isEstimate;
            if (typical.median)
                miss.typical = typical.median->split;
            const Nanos turn = turnOf(miss, m_predecessors[index]);
            if (turn == miss.late.release) {
                m_cpuWaits[index] = judge(m_data, conduct, typical, paths, miss);
            } else if (miss.window().end - turn > miss.late.limit) {
                m_cpuWaits[index] =
                    judge(m_data, m_reader.read(m_data, miss.late.span, turn), typical, paths, miss);
            } else {
                miss.cause = Cause::KnockOn;
                miss.stretch = {miss.late.release, turn};
                miss.extra = miss.stretch.length();
                miss.own.thread = conduct.episodes.back().thread;
            }
        });
    }

    // Few bursts of faults get a sample. Those in one place are taken to be alike as far as all that did
    // agree.
    void poolFaults()
    {
        std::map<std::tuple<LaneId, NameId, std::vector<NameId>>, std::vector<Miss*>> groups;
        for (Miss& miss : m_result.misses) {
            if (miss.cause == Cause::Faults)
                groups[{typicalKeyOf(m_data, miss.late.span).first, miss.late.span.event.name,
                        miss.own.zones}]
                    .push_back(&miss);
        }
        for (const auto& [place, misses] : groups) {
            std::optional<CallPath> common;
            for (const Miss* miss : misses) {
                if (miss->own.samples > 0 && common)
                    common->erase(std::ranges::mismatch(*common, miss->own.functions).in1, common->end());
                else if (miss->own.samples > 0)
                    common = miss->own.functions;
            }
            for (Miss* miss : misses) {
                if (miss->own.samples == 0 && common)
                    miss->own.functions = *common;
            }
        }
    }

    void nameDisplacers()
    {
        const std::vector<Displacer> displacers = findDisplacers(m_data, m_cpuWaits, m_stop);
        forEachMiss([&](Miss& miss, std::size_t index, CallPaths& paths) {
            const Displacer& displacer = displacers[index];
            if (!displacer.thread && !displacer.stranger)
                return;
            miss.doubt = Doubt::None;
            miss.isByStranger = displacer.stranger.has_value();
            miss.stranger = displacer.stranger.value_or(NameId::None);
            if (displacer.thread)
                miss.other = activityOf(m_data, paths, *displacer.thread, displacer.longest);
        });
    }

    void fold() { m_result.incidentCount = foldIntoIncidents(m_result.misses, m_predecessors); }

private:
    template <typename Visit>
    void forEachMiss(Visit visit)
    {
        const std::size_t count = m_result.misses.size();
        parallelFor((count + MissesInATask - 1) / MissesInATask, [&](std::size_t task, std::size_t worker) {
            throwIfStopped(m_stop);
            for (std::size_t index = task * MissesInATask;
                 index < std::min(count, (task + 1) * MissesInATask); ++index)
                visit(m_result.misses[index], index, m_paths[worker]);
        });
    }

    const Snapshot& m_data;
    Misses& m_result;
    const std::stop_token& m_stop;
    ConductReader m_reader;
    std::vector<CallPaths> m_paths; // by worker
    Typicals m_typicals;
    std::vector<const Miss*> m_predecessors;
    std::vector<std::vector<Episode>> m_cpuWaits; // by miss
};

Misses explainWorst(const Snapshot& data, LateSpans late, std::size_t most, const std::stop_token& stop)
{
    const std::int64_t count = std::ssize(late.spans) + late.unlisted;
    Misses result{.misses = worstOf(std::move(late.spans), most),
                  .areOutliers = late.areOutliers,
                  .selection = late.selection};
    result.unexplained = count - std::ssize(result.misses);
    if (result.misses.empty())
        return result;
    Inquiry inquiry{data, result, stop};
    inquiry.findTypicals();
    inquiry.findCauses();
    inquiry.poolFaults();
    inquiry.nameDisplacers();
    inquiry.fold();
    return result;
}

} // namespace

Misses explainMisses(const Snapshot& data, const Selection& selection, std::size_t most,
                     const std::stop_token& stop)
{
    LateSpans late = lateSpans(data, selection, stop);
    return recall(
        data, selection, std::int64_t(std::min(most, late.spans.size())), stop,
        [&](const Snapshot& own) { return explainWorst(own, std::move(late), most, stop); },
        [](const Misses& found) { return bytesIn(found.misses); });
}

Misses explainSpan(const Snapshot& data, const Selection& selection, const SpanRef& span,
                   const std::stop_token& stop)
{
    constexpr Nanos EarlierSpans = 64;
    const Event& event = span.event;
    Selection kind{.zone = event.name};
    if (const Deadline* deadline = deadlineOf(data, selection, event.name))
        kind.deadline = *deadline;
    else if (selection.rangeOrAll().contains(event.start) && !selection.durations)
        kind = {selection.range, selection.threads, event.name, selection.tag};
    const bool isOutlier = !kind.deadline;
    kind = {.range = TimeRange{event.start, event.start + 1},
            .zone = event.name,
            .deadline = lateSelectionOf(data, kind, stop).deadline};

    const auto isIt = [&](const LateSpan& late) {
        return late.span.lane == span.lane && late.span.index == span.index;
    };
    const std::vector<LateSpan> late =
        kind.deadline ? lateSpans(data, kind, stop).spans : std::vector<LateSpan>{};
    const auto own = std::ranges::find_if(late, isIt);
    if (own == late.end())
        return {};
    kind.range->begin = own->release - EarlierSpans * std::max(own->limit, kind.deadline->period.value_or(0));
    Misses found = explainMisses(data, kind, MostLateSpans, stop);
    const auto last = std::ranges::find_if(found.misses, isIt, &Miss::late);
    if (last == found.misses.end())
        return {};
    found.misses.erase(last + 1, found.misses.end());
    found.areOutliers = isOutlier;
    return found;
}

} // namespace dwell
