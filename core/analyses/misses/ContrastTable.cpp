#include "core/analyses/Caveats.h"
#include "core/analyses/misses/MissTables.h"
#include "core/base/Text.h"
#include "core/model/FunctionNames.h"
#include "core/operators/spans/LateSpans.h"
#include "core/operators/spans/SpanTrend.h"
#include "core/operators/stacks/CallTree.h"

#include <fmt/core.h>

namespace dwell {
namespace {

struct Side {
    std::vector<SelfAndTotal> costs; // by function
    std::int64_t spanCount = 0;

    double meanOf(std::size_t function) const
    {
        return spanCount > 0 ? double(costs[function].total.weight) / double(spanCount) : 0;
    }
};

} // namespace

Table contrastTable(const Snapshot& session, const Selection& selection, std::stop_token stop)
{
    const Snapshot data = session.withMemo();
    Table table{{{"function", "Function", Unit::None, true},
                 {"module", "Module", Unit::None, true},
                 {"extra_ns", "Extra when late", Unit::Nanoseconds},
                 {"late_ns", "In a late span", Unit::Nanoseconds},
                 {"on_time_ns", "In one on time", Unit::Nanoseconds},
                 {"late_samples", "Samples, late", Unit::Count},
                 {"on_time_samples", "Samples, on time", Unit::Count}}};
    Selection spans = lateSelectionOf(data, selection, stop);
    spans.timeliness.reset();
    if (const LateSpans late = spans.zone ? LateSpans{} : lateSpans(data, selection, stop);
        !late.spans.empty()) {
        std::map<NameId, std::size_t> counts;
        for (const LateSpan& each : late.spans)
            ++counts[each.span.event.name];
        spans.zone =
            std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    }
    const SpanTrend trend = spans.zone ? trendOf(data, spans, 1, stop) : SpanTrend{};
    if (trend.lateCount == 0) {
        table.notes = {"No span is late here, so there is nothing to contrast."};
        std::ranges::move(caveats(data, selection, Basis::Instrumentation), std::back_inserter(table.notes));
        return table;
    }

    const auto stacks = data.stacks();
    const auto sideOf = [&](Timeliness timeliness, std::int64_t count) {
        spans.timeliness = timeliness;
        return Side{sumByCode(foldStacks(cpuCosts(data, spans, Grouping::Together, stop), stop),
                              stacks->functions.size(), stop),
                    count};
    };
    const Side onTime = sideOf(Timeliness::OnTime, trend.count - trend.lateCount);
    const Side late = sideOf(Timeliness::Late, trend.lateCount);
    // Callers have all the extra time of their callees, but also all the usual time.
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t index = 0; index < stacks->functions.size(); ++index) {
        if ((late.costs[index].total.isZero() && onTime.costs[index].total.isZero()) ||
            (late.costs[index].self.isZero() && isStartUp(*stacks, FunctionId(index))))
            continue;
        const double extra = late.meanOf(index) - onTime.meanOf(index);
        const bool isGeneric =
            !isUsersCode(*stacks, FunctionId(index)) || stacks->functions[index].name == "main";
        const double share = extra > 0 ? extra / late.meanOf(index) : 1;
        ranked.emplace_back(extra * share * share * (extra > 0 && isGeneric ? 0.05 : 1), index);
    }
    std::ranges::stable_sort(ranked, std::greater{}, &std::pair<double, std::size_t>::first);
    for (const auto& [score, index] : ranked) {
        const auto function = FunctionId(index);
        const std::string module = moduleNameOf(*stacks, function);
        const auto ifCompared = [&](double time) { return onTime.spanCount > 0 ? Cell{time} : Cell{}; };
        table.rows.push_back({{(*stacks)[function].name, module.empty() ? Cell{} : Cell{module},
                               ifCompared(late.meanOf(index) - onTime.meanOf(index)), late.meanOf(index),
                               ifCompared(onTime.meanOf(index)), late.costs[index].total.samples,
                               onTime.costs[index].total.samples},
                              spans});
        table.rows.back().evidence.function = function;
    }
    if (!table.rows.empty())
        table.notes.push_back(fmt::format("CPU time with callees, for each {}: {} late and {} on time.",
                                          toPrintable(data.name(trend.name)), formatCount(late.spanCount),
                                          formatCount(onTime.spanCount)));
    addNotes(table, data, spans, Role::Samples, "This session has no samples of call stacks.");
    return table;
}

} // namespace dwell
