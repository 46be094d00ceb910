#include "app/cli/commands/ExportCommand.h"

#include "app/cli/commands/Progress.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "storage/export/events/SessionExport.h"
#include "storage/session/SessionReader.h"

namespace dwell {
namespace {

const ExportKind& takeDestinations(const std::vector<std::string>& destinations, SelectionRequest& selection)
{
    std::string format;
    for (const std::string& word : destinations) {
        if (word.find_first_of("0123456789.") == 0)
            selection.to = parseDuration(word);
        else if (!std::exchange(format, word).empty())
            throw Error{"two formats are given", "export one at a time"};
    }
    return findExportKind(format);
}

ExportOutcome exportAttended(const Snapshot& data, ExportPlan plan, bool isQuiet)
{
    // A pipe may hold the writer up for good, and has nothing to clean up, so Ctrl-C keeps its meaning.
    if (plan.path == "-")
        return exportSession(data, plan);
    ExportOutcome outcome;
    runInterruptibly({"the export was interrupted", "no file was written"}, [&](std::stop_token stop) {
        ProgressLine progress{"exporting", isQuiet};
        plan.stop = std::move(stop);
        plan.onProgress = [&](double share) { progress.setShare(share); };
        outcome = exportSession(data, plan);
    });
    return outcome;
}

} // namespace

void runExport(const ExportOptions& options)
{
    SelectionRequest request = options.selection;
    const ExportKind& kind = takeDestinations(options.destinations, request);
    if (options.table && kind.format != ExportFormat::Csv)
        throw Error{"--table applies only to CSV", "leave it out"};
    if (options.costs.size() > (kind.isProfile() ? 1 : 0))
        throw Error{
            "pprof and folded take one of --waiting, --zones, --idle and --locks, and other formats none",
            "leave out the rest"};

    const SnapshotPtr data = SessionReader{options.session}.snapshot();
    std::vector<std::string> notes;
    const ExportPlan plan{kind.format, options.output, resolveSelection(*data, request, notes),
                          options.costs.empty() ? CostKind::Cpu : options.costs.front(),
                          options.table.value_or("events")};
    const ExportOutcome outcome = exportAttended(*data, plan, options.quiet);
    std::ranges::for_each(notes, printRemark);
    std::ranges::for_each(outcome.notes, printRemark);
    if (!options.quiet && options.output != "-")
        printRemark(fmt::format("exported {} to {} ({})", describeScope(*data, plan.selection),
                                options.output, formatBytes(double(outcome.byteCount))));
}

} // namespace dwell
