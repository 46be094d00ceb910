#include "app/gui/report/ChartCommand.h"
#include "app/gui/report/ReportCommand.h"
#include "app/gui/window/MainWindow.h"
#include "collectors/import/Import.h"
#include "core/base/Error.h"
#include "core/base/Installation.h"
#include "core/base/OutOfMemory.h"
#include "core/base/Remarks.h"
#include "storage/session/SessionReader.h"

#include <QApplication>
#include <QLoggingCategory>

#include <csignal>
#include <filesystem>

namespace dwell {
namespace {

constexpr int Failure = 2;

// Qt is not shown the arguments: it would take a file named -style for an option.
struct Application {
    explicit Application(char** argv) : qt{argc, argv}
    {
        QApplication::setOrganizationName("dwell");
        QApplication::setApplicationName("dwell");
        QApplication::setDesktopFileName("dwell");
    }

    int argc = 1;
    QApplication qt;
};

int runOffscreen(void (*command)(std::span<const std::string_view>), char** argv,
                 std::span<const std::string_view> arguments)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    // A desktop's theme plugin would look for its display.
    qunsetenv("QT_QPA_PLATFORMTHEME");
    QApplication::setDesktopSettingsAware(false);
    // Qt warns of what a desktop session would provide.
    QLoggingCategory::setFilterRules("default.warning=false");
    const Application application{argv};
    command(arguments);
    return 0;
}

int showWindow(char** argv, const std::function<void(MainWindow&)>& fill)
{
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty))
        throw Error{"there is no display for the window", "'dwell report' and 'dwell chart' need none"};

    // Where a parent left it ignored, the recorder's exit status could not be read.
    std::signal(SIGCHLD, SIG_DFL);
    const Application application{argv};
    MainWindow window;
    fill(window);
    window.show();
    return QApplication::exec();
}

int showComparison(char** argv, const PassedSides& passed)
{
    const BySide<std::string>& paths = passed.sides.paths;
    return showWindow(argv, [&](MainWindow& window) {
        window.compare({{{paths[BaseSide]}, {paths[CandidateSide]}}}, passed.sides.selections,
                       passed.plan.tolerancePercent);
    });
}

int showFiles(char** argv, std::span<const std::string_view> files)
{
    std::vector<std::string> sessions;
    for (const std::string_view file : files) {
        try {
            const std::string path{file};
            if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
                sessionsOf({path});
            else if (needsImport(path))
                checkTraceFormat(path);
            else
                SessionReader{path};
            sessions.push_back(path);
        } catch (const Error& error) {
            printRemark(error.what());
        }
    }
    if (sessions.empty() && !files.empty())
        return Failure;
    return showWindow(argv, [&](MainWindow& window) { window.openAll(sessions); });
}

int run(int argc, char** argv)
{
    const std::vector<std::string_view> arguments(argv + 1, argv + argc);
    const std::string_view first = arguments.empty() ? "" : arguments.front();
    if (first.starts_with("--chart="))
        return runOffscreen(runChartCommand, argv, arguments);
    if (first.starts_with("--report="))
        return runOffscreen(runReportCommand, argv, arguments);
    if (first == "--compare")
        return showComparison(argv, readPassedSides(arguments));
    if (first == "--version")
        return std::puts(("dwell-gui " + std::string{version()}).c_str()) < 0 ? Failure : 0;
    if (first == "--help" || first == "-h")
        return std::puts("usage: dwell-gui [--] [SESSION|TRACE...]\nOpens Dwell's window. See also 'dwell "
                         "--help'.") < 0
                   ? Failure
                   : 0;
    return showFiles(argv, std::span{arguments}.subspan(first == "--" ? 1 : 0));
}

} // namespace
} // namespace dwell

int main(int argc, char** argv)
{
    dwell::explainLackOfMemory();
    // A limit on file sizes then fails a write, with a message.
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        return dwell::run(argc, argv);
    } catch (const std::exception& error) {
        dwell::printRemark(error.what());
        return dwell::Failure;
    }
}
