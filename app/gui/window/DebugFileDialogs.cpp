#include "app/gui/window/DebugFileDialogs.h"

#include "app/gui/exports/LongJob.h"
#include "app/gui/widgets/Dialogs.h"
#include "collectors/symbols/AddSymbols.h"
#include "storage/session/SymbolRewrite.h"

#include <QWidget>

namespace dwell {
namespace {

void search(QWidget* parent, const std::string& session, const SymbolSearch& places,
            const std::function<void()>& improved)
{
    static constexpr auto Title = "Locate Debug Files";
    static constexpr std::size_t MostListed = 5;
    const auto work = [=](const std::stop_token& stop, const LongJob::Progress&) {
        SymbolReport report;
        rewriteSymbols(session, [&](StackTable& table) {
            report = addSymbols(table, places, stop);
            return !report.improved.empty();
        });
        return [=] {
            if (!report.improved.empty())
                improved();
            const bool isCut = std::max(report.improved.size(), report.lacking.size()) > MostListed;
            showNote(parent, Title, QString::fromStdString(report.text(MostListed)).trimmed(),
                     isCut ? QString::fromStdString(report.text()) : QString{});
        };
    };
    startLongJob(*parent, {Title, "Looking for debug files…", "Cannot Add Symbols", work, true});
}

} // namespace

void locateDebugFiles(QWidget* parent, const std::string& session, const std::function<void()>& improved)
{
    const auto searchIn = [=](const std::string& folder) { search(parent, session, {{folder}}, improved); };
    std::vector<Answer> answers{{"Choose a Folder…", [=] { askForFolder(parent, {}, searchIn); }},
                                {"Standard Places", [=] { search(parent, session, {}, improved); }}};
    QString detail = "Choose a build folder or a sysroot, or try the standard places after installing debug "
                     "packages. Files are matched by build id, and what they tell is stored in the session.";
    if (const QString servers = qEnvironmentVariable("DEBUGINFOD_URLS").trimmed(); !servers.isEmpty()) {
        answers.push_back(
            {"Ask debuginfod", [=] { search(parent, session, {.asksDebuginfod = true}, improved); }});
        detail += "\n\nAsking debuginfod sends the build ids to " + servers;
    }
    ask(parent, "Where are the debug files?", detail, answers);
}

} // namespace dwell
