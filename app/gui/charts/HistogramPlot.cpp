#include "app/gui/base/Strings.h"
#include "app/gui/charts/Percentiles.h"
#include "app/gui/charts/Plot.h"
#include "core/analyses/Scope.h"
#include "core/operators/spans/Lateness.h"
#include "core/operators/spans/RequestStatistics.h"

#include <numeric>

namespace dwell {
namespace {

constexpr int BinCount = 80;

QString whyEmpty(const Snapshot& data, const std::vector<SpanStatistics>& found)
{
    if (std::ranges::all_of(SpanRoles, [&](Role role) { return data.tracksWith(role).empty(); }))
        return "This program has no zones or frames. Mark its code with DWELL_ZONE to see durations.";
    if (!found.empty() && found.front().unfinished > 0)
        return "None of these has finished, so their durations are unknown.";
    return "No zone, frame or request starts in this selection.";
}

std::vector<PlotMark> marksOf(const Distribution& durations)
{
    std::vector<PlotMark> marks;
    const auto add = [&](std::string_view title, Nanos duration, bool isFaint) {
        marks.push_back(
            {duration, toQString(title) + ' ' + toQString(formatDuration(double(duration))), isFaint});
    };
    if (durations.min() == durations.max()) {
        add(durations.count() == 1 ? "the only one:" : "all:", durations.max(), false);
        return marks;
    }
    for (const Percentile& percentile : Percentiles)
        add(percentile.title, durations.quantile(percentile.perMille),
            durations.count() < percentile.valuesNeeded());
    add("max", durations.max(), false);
    return marks;
}

} // namespace

Plot histogramPlot(const Snapshot& data, const Selection& selection, const PlotOptions& options,
                   std::stop_token stop)
{
    Role role = Role::Zones;
    std::vector<SpanStatistics> found;
    for (const Role each : SpanRoles) {
        if (!found.empty() || options.role.value_or(each) != each)
            continue;
        role = each;
        found = role == Role::Requests ? wholeRequestStatistics(data, selection, stop)
                                       : spanStatistics(data, selection, role, stop);
    }

    Plot plot;
    plot.title = "Durations";
    plot.scope = toLine(describeScope(data, selection));
    plot.table.columns = {{"from_ns", "From", Unit::Nanoseconds, true},
                          {"to_ns", "To", Unit::Nanoseconds},
                          {"count", "Count", Unit::Count}};
    const auto spans =
        std::ranges::find_if(found, [](const auto& entry) { return !entry.distribution.isEmpty(); });
    if (spans == found.end()) {
        plot.emptyReason = whyEmpty(data, found);
        return plot;
    }

    const std::string kind = role == Role::Zones ? "zone" : role == Role::Frames ? "frame" : "request";
    Selection apartFromName = selection;
    apartFromName.zone.reset();
    if (role == Role::Requests)
        apartFromName.threads.clear();
    plot.title += " of " + toLine(data.name(spans->name));
    plot.scope =
        toLine(countOf(spans->distribution.count(), kind) + ", " + describeScope(data, apartFromName));
    if (spans->unfinished > 0)
        plot.scope += toQString("; " + formatCount(spans->unfinished) +
                                (role == Role::Requests ? " unmatched" : " unfinished") + " left out");

    const bool isLogarithmic = options.binning == Binning::Logarithmic;
    plot.keyAxis = {isLogarithmic ? "Duration (logarithmic)" : "Duration", Unit::Nanoseconds, isLogarithmic};
    plot.valueAxis = {"Count (logarithmic)", Unit::Count, true};
    plot.marks = marksOf(spans->distribution);
    PlotSeries& counts = plot.series.emplace_back(PlotSeries{toQString(titleOf(role))});
    const std::vector<Bin> bins = histogramOf(spans->distribution, options.binning, BinCount);
    for (const Bin& bin : bins) {
        plot.edges.push_back(bin.durations.begin);
        counts.values.push_back(double(bin.count));
        plot.table.rows.push_back({{bin.durations.begin, bin.durations.end, bin.count},
                                   {.zone = spans->name, .durations = bin.durations}});
    }
    plot.edges.push_back(bins.back().durations.end);
    if (const Deadline* deadline = deadlineOf(data, selection, spans->name);
        deadline != nullptr && TimeRange{plot.edges.front(), plot.edges.back()}.contains(deadline->limit)) {
        plot.marks.insert(std::ranges::upper_bound(plot.marks, deadline->limit, {}, &PlotMark::position),
                          {deadline->limit, "deadline", false, true});
    }
    return plot;
}

Plot tailPlot(const Snapshot& data, const Selection& selection, const PlotOptions& options,
              std::stop_token stop)
{
    Plot plot = histogramPlot(data, selection, options, std::move(stop));
    plot.title.replace(0, QString{"Durations"}.size(), "Tail");
    plot.table.columns = {{"from_ns", "At least", Unit::Nanoseconds, true},
                          {"share_percent", "Share", Unit::Percent},
                          {"count", "Count", Unit::Count}};
    if (plot.isEmpty())
        return plot;
    const std::vector<double> counts = std::exchange(plot.series.front().values, {});
    const double total = std::reduce(counts.begin(), counts.end());
    plot.series.front() = {.name = "At least this slow", .color = &Theme::accent, .stroke = Qt::SolidLine};
    plot.valueLimit = 2 * total;
    PlotLine& line = plot.lines.emplace_back(PlotLine{plot.series.front().name});
    double left = total;
    for (std::size_t bin = 0; bin < counts.size(); left -= counts[bin++]) {
        line.steps.push_back({{plot.edges[bin], plot.edges[bin + 1]}, left, left, left});
        plot.table.rows[bin].cells = {plot.edges[bin], 100 * left / total, std::int64_t(left)};
    }
    return plot;
}

} // namespace dwell
