#include "app/cli/commands/MergeCommand.h"

#include "app/cli/commands/Progress.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "core/base/Text.h"
#include "storage/export/MergeFiles.h"

namespace dwell {
void runMerge(const MergeOptions& options)
{
    MergeOutcome outcome;
    runInterruptibly({"the merge was interrupted", "no session was written"}, [&](std::stop_token stop) {
        ProgressLine progress{"merging", options.quiet};
        outcome = mergeFiles({options.sessions, options.alignsStarts, std::move(stop),
                              [&](double share) { progress.setShare(share); }},
                             options.output, options.force);
    });
    if (options.quiet)
        return;
    std::ranges::for_each(outcome.notes, printRemark);
    printRemark(fmt::format("merged {} covering {} into {}",
                            countOf(std::int64_t(outcome.partCount), "recording"),
                            formatDuration(double(outcome.duration)), options.output));
    printRemark(fmt::format("see it with: dwell open {0}  or  dwell report {0} imbalance",
                            toShellWords({&options.output, 1})));
}

} // namespace dwell
