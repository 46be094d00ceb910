#include "app/cli/commands/WindowCommands.h"

#include "collectors/import/Import.h"
#include "collectors/launch/Launch.h"
#include "core/base/Error.h"
#include "core/base/Installation.h"
#include "storage/session/SessionReader.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dwell {
namespace {

Error cannotRunWindow(int error)
{
    return {fmt::format("cannot run '{}': {}", windowPath(), describeErrno(error)),
            "install the dwell-gui package, or use 'dwell report'"};
}

[[noreturn]] void becomeWindow(std::vector<std::string> arguments)
{
    arguments.insert(arguments.begin(), windowPath());
    ::execv(arguments.front().c_str(), pointersTo(arguments).data());
    throw cannotRunWindow(errno);
}

bool isSet(const char* variable)
{
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
}

constexpr const char* NoDisplay = "there is no display to open the window on";

// Without a display Qt would abort, with a page about its plug-ins.
bool hasDisplay()
{
    return isSet("DISPLAY") || isSet("WAYLAND_DISPLAY") || isSet("QT_QPA_PLATFORM");
}

void passSelection(std::vector<std::string>& arguments, const SelectionRequest& selection)
{
    const auto pass = [&](std::string_view name, const auto& value) {
        if (value)
            arguments.push_back(fmt::format("--{}={}", name, *value));
    };
    pass("from", selection.from);
    pass("to", selection.to);
    pass("zone", selection.zone);
    pass("tag", selection.tag);
    pass("function", selection.function);
    if (selection.deadline)
        arguments.push_back("--deadline=" + toText(*selection.deadline));
    if (selection.timeliness)
        arguments.emplace_back(selection.timeliness == Timeliness::Late ? "--late" : "--on-time");
    for (const std::string& thread : selection.threads)
        pass("thread", &thread);
    for (const int rank : selection.ranks)
        pass("rank", &rank);
}

// Each side is followed by its selection.
std::vector<std::string> comparisonArguments(std::string purpose, const SidesRequest& sides,
                                             const ComparisonPlan& plan)
{
    std::vector<std::string> arguments{std::move(purpose),
                                       fmt::format("--tolerance={:f}%", plan.tolerancePercent)};
    for (const std::string& name : plan.analyses)
        arguments.push_back("--table=" + name);
    for (const std::string& name : plan.further)
        arguments.push_back("--further-table=" + name);
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        arguments.push_back("--side=" + sides.paths[side]);
        passSelection(arguments, sides.selections[side]);
    }
    return arguments;
}

} // namespace

void runOpen(const std::vector<std::string>& files)
{
    if (!hasDisplay()) {
        for (const std::string& file : files) {
            if (needsImport(file))
                checkTraceFormat(file);
            else
                SessionReader{file};
        }
        throw Error{
            NoDisplay,
            "use 'dwell record', 'dwell import', 'dwell report' and 'dwell chart' here (see 'dwell --help')"};
    }
    std::vector<std::string> arguments{"--"};
    arguments.insert(arguments.end(), files.begin(), files.end());
    becomeWindow(std::move(arguments));
}

void runChart(const ChartOptions& options)
{
    std::vector<std::string> arguments{"--chart=" + options.chart, "--output=" + options.output};
    passSelection(arguments, options.selection);
    if (!options.size.empty())
        arguments.push_back("--size=" + options.size);
    arguments.insert(arguments.end(), options.flags.begin(), options.flags.end());
    arguments.insert(arguments.end(), {"--", options.session});
    becomeWindow(std::move(arguments));
}

void runOpenComparison(const SidesRequest& sides, const ComparisonPlan& plan)
{
    if (!hasDisplay())
        throw Error{NoDisplay, "leave out --open, or write a report with -o FILE.html"};
    becomeWindow(comparisonArguments("--compare", sides, plan));
}

void checkReportPath(const std::string& output)
{
    const std::string suffix = std::filesystem::path{output}.extension();
    if (::strcasecmp(suffix.c_str(), ".html") != 0 && ::strcasecmp(suffix.c_str(), ".pdf") != 0)
        throw Error{"cannot tell the format of " + output, "end the name in .html or .pdf"};
    const StagedFile trial{output, true};
}

void runSessionReport(const std::string& session, const SelectionRequest& selection,
                      const std::string& output)
{
    checkReportPath(output);
    std::vector<std::string> arguments{"--report=" + output, "--side=" + session};
    passSelection(arguments, selection);
    becomeWindow(std::move(arguments));
}

void writeComparisonReport(const SidesRequest& sides, const ComparisonPlan& plan, const std::string& output)
{
    std::vector<std::string> arguments = comparisonArguments("--report=" + output, sides, plan);
    arguments.insert(arguments.begin(), windowPath());
    int pid = 0;
    if (const int error = ::posix_spawn(&pid, arguments.front().c_str(), nullptr, nullptr,
                                        pointersTo(arguments).data(), environ))
        throw cannotRunWindow(error);
    if (int status = 0; ::waitpid(pid, &status, 0) == pid && status != 0)
        throw Error{"the report was not written", ""};
}

} // namespace dwell
