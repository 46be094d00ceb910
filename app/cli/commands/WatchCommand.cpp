#include "app/cli/commands/WatchCommand.h"

#include "app/cli/commands/ReportCommand.h"
#include "app/cli/commands/WatchScreen.h"
#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/live/RunningTotals.h"
#include "storage/export/TableFormats.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <unistd.h>

namespace dwell {
namespace {

constexpr Nanos RefreshInterval = 50 * Millisecond;

std::string statisticsOf(const Snapshot& data, const PeriodReport& report, bool isCumulative)
{
    const Nanos since =
        isCumulative ? report.controls.lastReset({}).value_or(data.range().begin) : report.range.begin;
    const PeriodFigures& figures = isCumulative ? report.cumulative : report.period;
    std::string text =
        fmt::format("{}\n{} figures from {:.1f} s to {:.1f} s\n", toPrintable(data.info().command),
                    isCumulative ? "Cumulative" : "Period", double(since - data.range().begin) / Second,
                    double(report.range.end - data.range().begin) / Second);
    for (const Table& table :
         {figures.zones, figures.requests, figures.metrics, Table{.notes = figures.notes}}) {
        if (const std::string part = toText(table); !part.empty())
            text += "\n" + part;
    }
    return text;
}

void stream(WatchFeed& feed, const WatchOptions& options, Signals& signals)
{
    RunningTotals totals{options.threads ? Threads::Apart : Threads::Together};
    const Periods& periods = feed.periods();
    for (std::size_t next = feed.firstPeriod();; feed.update()) {
        // A file that is about to be rewritten is not worth writing.
        if (!options.json && next < periods.count())
            next = periods.count() - 1;
        for (; next < periods.count(); ++next) {
            PeriodReport report = totals.report(feed.data(), periods[next]);
            report.isLast = periods.isOver() && next + 1 == periods.count();
            if (!options.stats.empty() && next + 1 == periods.count())
                writeExport(options.stats,
                            statisticsOf(feed.data(), report, options.figures == "cumulative"));
            if (options.json && !printUnlessClosed(toJsonLine(report, feed.data().info())))
                return;
            if (periods.isOver() && !feed.pid() && isStopRequested(signals, 0))
                return;
        }
        if (periods.isOver())
            return;
        if (isStopRequested(signals, monotonicNow() + RefreshInterval) && !feed.stop())
            return;
    }
}

} // namespace

void runWatch(WatchOptions options)
{
    if (options.period)
        checkPeriod(*options.period);
    if (options.duration && *options.duration <= 0)
        throw Error{"the duration must be longer than zero", "give one such as 10s"};
    if (!options.stats.empty()) {
        const StagedFile trial{options.stats, true};
        options.period = options.period.value_or(Second);
    } else if (::isatty(STDOUT_FILENO) == 0) {
        options.json = true;
    }

    Signals signals;
    WatchFeed feed{options};
    if (options.json || !options.stats.empty())
        stream(feed, options, signals);
    else
        showInTerminal(feed, options, signals);
    feed.finish();
}

} // namespace dwell
