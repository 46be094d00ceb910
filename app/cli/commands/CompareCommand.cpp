#include "app/cli/commands/CompareCommand.h"

#include "app/cli/commands/Progress.h"
#include "app/cli/commands/ReportCommand.h"
#include "app/cli/commands/WindowCommands.h"
#include "app/cli/recording/RepeatedRuns.h"
#include "core/analyses/Analyses.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "core/base/ShellLine.h"
#include "core/base/Text.h"
#include "core/compare/Rules.h"
#include "core/compare/Wording.h"
#include "storage/compare/ComparisonFormats.h"
#include "storage/compare/RunFolders.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <unistd.h>

namespace dwell {
namespace {

std::vector<std::string> commandFor(const std::string& line)
{
    const ShellLine split = splitShellLine(line);
    if (split.words.empty())
        throw Error{"a command is empty", "give each in quotes, like 'xz -1 -c big.tar'"};
    const bool setsVariable = split.words.front().find('=') != std::string::npos;
    return split.needsShell || setsVariable ? std::vector<std::string>{"sh", "-c", line} : split.words;
}

// Returns their folders.
BySide<std::string> recordBoth(const CompareOptions& options)
{
    const std::string& given = options.recording.output;
    const std::string folder = given.empty() ? unusedPath("comparison", "") : given;
    BySide<RecordOptions> sides{options.recording, options.recording};
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        sides[side].command = commandFor(options.subjects[side]);
        sides[side].output = folder + "/" + SideWords[side];
    }
    makeFolder(folder);
    try {
        recordInterleaved(sides);
    } catch (const Error&) {
        if (given.empty())
            ::rmdir(folder.c_str()); // only if it is empty
        throw;
    }
    return {sides[BaseSide].output, sides[CandidateSide].output};
}

void printComparison(const Comparison& comparison, const CompareOptions& options)
{
    if (options.format == "csv" || options.format == "json") {
        printTable(rawTableOf(comparison), options.format);
    } else if (options.format == "markdown") {
        printUnlessClosed(toMarkdown(comparison, extentOf(options.plan)));
    } else {
        const char* repeats = comparison.hasRepeats()
                                  ? ""
                                  : "\nFor a verdict: dwell compare --run 'COMMAND' 'OTHER COMMAND', or "
                                    "dwell record --repeat 6 -o FOLDER for each side.\n";
        printUnlessClosed(toText(comparison, extentOf(options.plan)) + repeats);
        // By now the verdict has scrolled off the screen.
        if (const Headline headline = headlineOf(comparison);
            comparison.hasRepeats() && ::isatty(STDOUT_FILENO) != 0)
            printUnlessClosed('\n' + headline.title + ". " + headline.detail + '\n');
    }
}

int statusAfter(std::span<const Rule> rules, const Comparison& comparison)
{
    Ruling::Outcome worst = Ruling::Passed;
    for (const auto& [outcome, reason] : applyRules(rules, comparison)) {
        printRemark(reason);
        worst = std::max(worst, outcome);
    }
    return worst == Ruling::Passed ? 0 : worst == Ruling::Failed ? 1 : 2;
}

} // namespace

int runCompare(CompareOptions options)
{
    // Whatever was mistyped is refused before any run is made.
    std::vector<Rule> rules;
    for (const std::string& text : options.rules)
        options.plan.further.push_back(rules.emplace_back(parseRule(text)).analysis);
    for (const auto* names : {&options.plan.analyses, &options.plan.further}) {
        for (const std::string& name : *names) {
            if (name != "all")
                findAnalysis(name);
        }
    }
    if (!(options.plan.tolerancePercent >= 0))
        throw Error{"the tolerance is negative", "give one such as 5%"};
    if (!options.report.empty())
        checkReportPath(options.report);

    const BySide<std::string> paths = options.runsCommands ? recordBoth(options) : options.subjects;
    SidesRequest request{paths, {options.selection, options.selection}};
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        if (const SelectionRequest& own = options.ranges[side]; own.from || own.to)
            std::tie(request.selections[side].from, request.selections[side].to) = std::tie(own.from, own.to);
    }
    const Sides sides = openSides(request);
    if (options.opensWindow)
        runOpenComparison(request, options.plan);

    const Comparison comparison =
        withProgress("comparing", [&] { return compareSides(sides, options.plan, {}); });
    printComparison(comparison, options);
    if (!options.csvFolder.empty())
        writeCsvFolder(sides, comparison, options.csvFolder, {});
    if (!options.report.empty())
        writeComparisonReport(request, options.plan, options.report);
    if (options.runsCommands && !options.recording.quiet)
        printRemark("see it with: dwell compare --open " + toShellWords(paths));
    return statusAfter(rules, comparison);
}

} // namespace dwell
