#include "core/merge/Merge.h"

#include "core/base/Error.h"
#include "core/base/RangeSet.h"
#include "core/base/Text.h"
#include "core/merge/MachineTracks.h"
#include "core/merge/MergedInfo.h"
#include "core/merge/OldEvents.h"
#include "core/model/Frequencies.h"

#include <fmt/core.h>

#include <cinttypes>
#include <filesystem>

namespace dwell {
namespace {

// The reverse of lockFactKey().
std::optional<std::pair<ProcessId, Value>> lockOfFact(const std::string& key)
{
    std::uint32_t process = 0;
    std::uint64_t lock = 0;
    if (!key.starts_with(LockFactPrefix) ||
        std::sscanf(&key[LockFactPrefix.size()], "%" SCNu32 ":%" SCNu64, &process, &lock) != 2)
        return std::nullopt;
    return std::pair{ProcessId{process}, Value(lock)};
}

class Merger {
public:
    Merger(const MergePlan& plan, const SessionOpener& open, MergeSink& sink)
        : m_plan{plan}, m_open{open}, m_sink{sink}
    {
    }

    MergeOutcome run()
    {
        for (const std::string& path : m_plan.paths)
            survey(path);
        align(m_inputs, m_plan.alignsStarts);
        SessionInfo& info = m_session.info() = mergeInfo(m_inputs);
        for (const MergeInput& input : m_inputs)
            addProcesses(input);
        addMachines();
        m_session.addStacks(m_stacks.builder.takeAdditions());

        storeParts(info, m_parts);
        // A later merge finds the sentence on the clocks in the first place, and replaces it.
        m_notes.insert(m_notes.begin(), describeAlignment(m_parts, m_plan.alignsStarts));
        for (const auto& [begin, end] : m_dropped.ranges())
            m_sink.addDroppedRange({begin, end});
        info.notes.insert(info.notes.begin(), m_notes.begin(), m_notes.end());
        throwIfStopped(m_plan.stop);
        m_session.commit(info.range.end);
        return {m_parts.size(), info.range.length(), m_notes};
    }

private:
    // Where the next input's processes and threads go.
    struct FirstIds {
        ProcessId process{};
        ThreadId thread{};
    };

    void survey(const std::string& path)
    {
        throwIfStopped(m_plan.stop);
        const SnapshotPtr data = m_open(path);
        if (data->info().state == SessionState::Recording)
            throw Error{fmt::format("'{}' is still being recorded", path), "wait for it to end, or stop it"};
        MergeInput& input = m_inputs.emplace_back(MergeInput{path, data->info(), partsOf(data->info())});
        if (!isMerged(input.info))
            input.parts.front().session = toValidUtf8(std::filesystem::path{path}.filename().string());
        input.cpuCount = std::clamp(input.info.cores.value_or(0), 0, MostCpus);
        for (const Track& track : data->catalog().tracks)
            input.cpuCount = std::max(input.cpuCount, std::clamp(track.cpu.value_or(-1), -1, MostCpus) + 1);
        for (const Lane& lane : data->catalog().lanes)
            m_eventCount += MachineTracks::takes(data->track(lane.track)) ? 0 : lane.total.count;
    }

    SnapshotPtr reopen(const MergeInput& input) const
    {
        throwIfStopped(m_plan.stop);
        SnapshotPtr data = m_open(input.path);
        if (data->range() != input.info.range)
            throw Error{fmt::format("'{}' was replaced during the merge", input.path), "merge again"};
        return data;
    }

    void addProcesses(const MergeInput& input)
    {
        const SnapshotPtr data = reopen(input);
        Translation translation{*data, input, m_session};
        translation.addProcessesAndThreads(m_next.process, m_next.thread);
        translation.addStacks(m_stacks);
        for (Part part : input.parts) {
            part.shift += input.shift;
            part.range = translation.of(part.range);
            part.firstCpu += input.firstCpu;
            part.firstProcess += indexOf(m_next.process);
            m_parts.push_back(std::move(part));
        }
        m_firstThreads[&input] = m_next.thread;
        m_next = {translation.of(ProcessId(data->catalog().processes.size())),
                  translation.of(ThreadId(data->catalog().threads.size()))};

        addDefinitions(*data, input, translation);
        addLockNames(*data, translation);
        std::map<TrackId, std::vector<OpenSpan>> open;
        for (const OpenSpan& span : data->catalog().openSpans)
            open[span.track].push_back(translation.of(span));
        for (std::size_t index = 0; index < data->catalog().tracks.size(); ++index) {
            if (const auto id = TrackId(index); !MachineTracks::takes(data->track(id)))
                addTrack(*data, id, translation, std::move(open[id]));
        }
        for (const Gap& gap : data->catalog().gaps)
            addGap(*data, translation, gap);
        for (const TimeRange range : data->catalog().dropped)
            m_dropped.add(translation.of(range).begin, translation.of(range).end);
    }

    void addTrack(const Snapshot& data, TrackId id, const Translation& translation,
                  std::vector<OpenSpan> open)
    {
        const Track& own = data.track(id);
        const Track track = translation.of(own);
        const auto [newId, firstLane] = m_tracks.add(track, data.lanesOf(id).size());
        for (const LaneId lane : data.lanesOf(id)) {
            const auto target = LaneId(indexOf(firstLane) + std::size_t(data.lane(lane).depth));
            const OldEvents old{data, lane, translation};
            old.copyTo(m_sink, target, track, m_plan.stop);
            m_doneCount += old.count();
            // Whole chunks stay whole, so they go straight to the sink.
            const auto copy = [&](const Slice& slice) {
                throwIfStopped(m_plan.stop);
                Events events = slice.events;
                events.truncate(slice.last);
                m_sink.append(target, track, translation.of(own, std::move(events)));
                m_doneCount += std::int64_t(slice.last);
                if (m_plan.onProgress)
                    m_plan.onProgress(double(m_doneCount) / double(m_eventCount));
            };
            scan(data, lane, {old.count(), data.lane(lane).total.count}, copy, Reuse::Unlikely);
        }
        if (!open.empty())
            m_session.setOpenSpans(newId, std::move(open));
    }

    void addDefinitions(const Snapshot& data, const MergeInput& input, const Translation& translation)
    {
        SessionInfo& info = m_session.info();
        for (const auto& [name, node] : input.info.nodes) {
            const auto known = info.nodes.try_emplace(translation.of(name),
                                                      MetricNode{translation.of(node.group), node.edges});
            if (known.first->second.edges != node.edges)
                throw Error{
                    fmt::format("the histogram '{}' has other buckets in '{}' than in an earlier session",
                                data.name(name), input.path),
                    "record all with the same configuration"};
        }
        for (const auto& [name, deadline] : input.info.deadlines) {
            const auto known = info.deadlines.find(translation.of(name));
            if (known == info.deadlines.end())
                m_session.setDeadline(translation.of(name), deadline);
            else if (known->second != deadline)
                note(fmt::format("The deadlines of '{}' differ; that of the first, {}, applies to all.",
                                 data.name(name), describe(known->second)));
        }
    }

    void addLockNames(const Snapshot& data, const Translation& translation)
    {
        for (const auto& [key, name] : data.info().facts) {
            if (const auto lock = lockOfFact(key))
                m_session.info().facts[lockFactKey(translation.of(lock->first), lock->second)] = name;
        }
    }

    // Where any thread of one input may lack its states, those of the others still have theirs.
    void addGap(const Snapshot& data, const Translation& translation, Gap gap)
    {
        gap.range = translation.of(gap.range);
        const std::size_t threadCount = data.catalog().threads.size();
        if (gap.thread || basisOf(gap.source) != Basis::ThreadStates || threadCount == 0) {
            if (gap.thread)
                gap.thread = translation.of(*gap.thread);
            return m_session.addGap(gap);
        }
        for (std::size_t index = 0; index < threadCount; ++index, gap.lostEvents = 0) {
            gap.thread = translation.of(ThreadId(index));
            m_session.addGap(gap);
        }
    }

    void addMachines()
    {
        std::vector<const MergeInput*> order;
        order.reserve(m_inputs.size());
        for (const MergeInput& input : m_inputs)
            order.push_back(&input);
        std::ranges::stable_sort(order, {}, [](const MergeInput* input) { return input->range().begin; });
        const bool areSeveral =
            std::ranges::any_of(m_inputs, [](const MergeInput& input) { return input.machine > 0; });
        MachineTracks machines{m_session, m_sink, m_tracks, areSeveral};
        for (const MergeInput* input : order) {
            const SnapshotPtr data = reopen(*input);
            Translation translation{*data, *input, m_session};
            translation.setFirstThread(m_firstThreads[input]);
            machines.add(*data, *input, translation, m_plan.stop);
            if (!keepsCpus(*input))
                note(fmt::format("The load and frequency of CPUs beyond the first {} are left out.",
                                 formatCount(MostCpus)));
        }
        machines.finish();
        if (areSeveral)
            note("CPUs are numbered through, machine after machine; the table 'ranks' has each one's first.");
    }

    void note(const std::string& sentence)
    {
        if (std::ranges::count(m_notes, sentence) == 0)
            m_notes.push_back(sentence);
    }

    const MergePlan& m_plan;
    const SessionOpener& m_open;
    MergeSink& m_sink;
    SessionBuilder m_session{m_sink};
    MergedTracks m_tracks{m_session};
    MergedStacks m_stacks;
    std::vector<MergeInput> m_inputs;
    std::map<const MergeInput*, ThreadId> m_firstThreads;
    std::vector<Part> m_parts;
    std::vector<std::string> m_notes;
    FirstIds m_next;
    std::int64_t m_eventCount = 0;
    std::int64_t m_doneCount = 0;
    RangeSet m_dropped;
};

} // namespace

MergeOutcome mergeSessions(const MergePlan& plan, const SessionOpener& open, MergeSink& sink)
{
    if (plan.paths.empty())
        throw Error{"there is nothing to merge", "name the sessions"};
    return Merger{plan, open, sink}.run();
}

} // namespace dwell
