#include "app/cli/commands/ImportCommand.h"

#include "app/cli/commands/Progress.h"
#include "collectors/import/Import.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "storage/writer/SessionWriter.h"

#include <fmt/core.h>

#include <filesystem>

namespace dwell {
namespace {

ImportOutcome importInto(const std::string& path, const ImportOptions& options)
{
    if (std::error_code error;
        std::filesystem::equivalent(options.trace == "-" ? "/dev/stdin" : options.trace, path, error))
        throw Error{fmt::format("'{}' is the file to import", path), "give the session another name with -o"};
    ImportOutcome outcome;
    runInterruptibly({"the import was interrupted", "no session was written"}, [&](std::stop_token stop) {
        ProgressLine progress{"importing", options.quiet};
        SessionWriter writer{path, options.force, {}, SessionWriter::Feed::Import};
        outcome = importTrace({options.trace, options.domains, std::move(stop),
                               [&](std::optional<double> share) { progress.setShare(share); }},
                              writer);
    });
    return outcome;
}

} // namespace

void runImport(const ImportOptions& options)
{
    const std::string path =
        options.output.empty() ? sessionStemFor(options.trace) + ".dwell" : options.output;
    const ImportOutcome outcome = importInto(path, options);
    if (outcome.isCut)
        printRemark("the trace is cut short or damaged; the session has what comes before the cut");
    if (options.quiet)
        return;
    for (const std::string& note : outcome.notes)
        printRemark(note);
    // Samples without times stand in one nanosecond.
    const std::string length = outcome.duration > 1 ? formatDuration(double(outcome.duration)) + " of " : "";
    printRemark(fmt::format("imported {}{} with {} into {}", length, outcome.format,
                            countOf(std::int64_t(outcome.threadCount), "thread"), path));
    printRemark(fmt::format("see it with: dwell open {0}  or  dwell report {0}", toShellWords({&path, 1})));
}

} // namespace dwell
