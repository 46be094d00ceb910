#include "app/gui/report/ReportCommand.h"

#include "app/gui/report/ChartCommand.h"
#include "app/gui/report/Report.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "core/compare/Rules.h"
#include "storage/session/SessionReader.h"

#include <filesystem>

namespace dwell {

PassedSides readPassedSides(std::span<const std::string_view> arguments)
{
    PassedSides passed;
    for (const std::string_view argument : arguments) {
        const std::string_view name = argument.substr(0, argument.find('='));
        const std::string value{argument.substr(std::min(name.size() + 1, argument.size()))};
        if (name == "--report" || name == "--compare")
            passed.report = value;
        else if (name == "--tolerance")
            passed.plan.tolerancePercent = parsePercent(value);
        else if (name == "--table" || name == "--further-table")
            (name == "--table" ? passed.plan.analyses : passed.plan.further).push_back(value);
        else if (name == "--side" && passed.sideCount < 2)
            passed.sides.paths[passed.sideCount++] = value;
        else if (passed.sideCount == 0 ||
                 !readSelectionOption(passed.sides.selections[passed.sideCount - 1], name, value))
            throw Error{"unknown option " + std::string{argument}, "see 'dwell compare --help'"};
    }
    return passed;
}

void runReportCommand(std::span<const std::string_view> arguments)
{
    const PassedSides passed = readPassedSides(arguments);
    if (passed.sideCount == 2) {
        const Sides sides = openSides(passed.sides);
        const Comparison comparison = compareSides(sides, passed.plan, {});
        writeReport(reportOfComparison(sides, comparison, extentOf(passed.plan), {}), passed.report);
        return;
    }
    const std::filesystem::path path = passed.sides.paths.front();
    const SnapshotPtr data = SessionReader{path}.snapshot();
    std::vector<std::string> notes;
    const Selection selection = resolveSelection(*data, passed.sides.selections.front(), notes);
    std::ranges::for_each(notes, printRemark);
    writeReport(reportOfSession(data, selection, path.filename(), {}), passed.report);
}

} // namespace dwell
