#include "core/operators/misses/Displacers.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/operators/EachSpan.h"
#include "core/operators/Ranges.h"

#include <mutex>

namespace dwell {
namespace {

// Reading a thread's runs across a shorter pause between waits costs less than seeking past it.
constexpr Nanos LongestBridge = 20 * Millisecond;
constexpr std::size_t MostSeeks = 1000;

struct Question {
    TimeRange range;
    std::size_t list = 0;
    Nanos reach = 0; // the latest end of this one and those before it
};

struct Share {
    Nanos time = 0;
    TimeRange longest;
};

std::vector<TimeRange> stretchesToRead(const std::map<int, std::vector<Question>>& byCpu, bool mayBridge)
{
    std::vector<TimeRange> ranges;
    for (const auto& [cpu, questions] : byCpu) {
        for (const Question& each : questions)
            ranges.push_back(each.range);
    }
    ranges = unite(std::move(ranges));
    for (Nanos bridge = LongestBridge; mayBridge && ranges.size() > MostSeeks; bridge *= 4) {
        for (std::size_t index = 1; index < ranges.size(); ++index) {
            if (ranges[index].begin - ranges[index - 1].end <= bridge)
                ranges[index - 1].end = ranges[index].begin;
        }
        ranges = unite(std::move(ranges));
    }
    return ranges;
}

Displacer choose(const Snapshot& data, std::span<const Episode> waits,
                 const std::map<ThreadId, Share>& shares)
{
    Nanos unexplained = 0;
    std::map<NameId, Nanos> strangers;
    for (const Episode& wait : waits) {
        unexplained += wait.range.length();
        forEachSpan(data, *wait.thread, Role::Displaced, Shape::Spans, wait.range, [&](const Event& turn) {
            strangers[turn.name] += turn.range().clippedTo(wait.range).length();
        });
    }
    Displacer displacer;
    Nanos most = 0;
    Nanos explained = 0;
    const auto consider = [&](Nanos time, const Displacer& candidate) {
        explained += time;
        if (time > most)
            std::tie(most, displacer) = std::pair{time, candidate};
    };
    for (const auto& [thread, share] : shares)
        consider(share.time, {thread, share.longest});
    for (const auto& [name, time] : strangers)
        consider(time, {.stranger = name});
    return most >= unexplained - explained ? displacer : Displacer{};
}

} // namespace

std::vector<Displacer> findDisplacers(const Snapshot& data, std::span<const std::vector<Episode>> waits,
                                      const std::stop_token& stop)
{
    std::map<int, std::vector<Question>> byCpu;
    for (std::size_t list = 0; list < waits.size(); ++list) {
        for (const Episode& wait : waits[list]) {
            if (wait.cpu)
                byCpu[*wait.cpu].push_back({wait.range, list});
        }
    }
    for (auto& [cpu, questions] : byCpu) {
        std::ranges::sort(questions, {}, [](const Question& each) { return each.range.begin; });
        for (Nanos reach = -Forever; Question & each : questions)
            each.reach = reach = std::max(reach, each.range.end);
    }

    const std::vector<TimeRange> stretches = stretchesToRead(byCpu, data.catalog().dropped.empty());
    std::vector<std::map<ThreadId, Share>> shares(waits.size());
    std::mutex mutex;
    parallelFor(stretches.empty() ? 0 : data.catalog().threads.size(), [&](std::size_t index, std::size_t) {
        const auto thread = ThreadId(index);
        const TimeRange life = data.lifetime(thread);
        for (auto stretch = std::ranges::upper_bound(stretches, life.begin, {}, &TimeRange::end);
             stretch != stretches.end() && stretch->begin < life.end; ++stretch) {
            throwIfStopped(stop);
            forEachSpan(data, thread, Role::Running, Shape::Spans, *stretch, [&](const Event& run) {
                const auto found = byCpu.find(int(std::clamp<Value>(run.value, -1, INT32_MAX)));
                if (found == byCpu.end())
                    return;
                const TimeRange turn = run.range().clippedTo(*stretch);
                for (auto question =
                         std::ranges::upper_bound(found->second, turn.begin, {}, &Question::reach);
                     question != found->second.end() && question->range.begin < turn.end; ++question) {
                    const TimeRange part = turn.clippedTo(question->range);
                    if (part.isEmpty() || waits[question->list].front().thread == thread)
                        continue;
                    const std::lock_guard lock{mutex};
                    Share& share = shares[question->list][thread];
                    share = {share.time + part.length(),
                             part.length() > share.longest.length() ? part : share.longest};
                }
            });
        }
    });

    std::vector<Displacer> displacers(waits.size());
    for (std::size_t list = 0; list < waits.size(); ++list)
        displacers[list] = choose(data, waits[list], shares[list]);
    return displacers;
}

} // namespace dwell
