#include "app/cli/options/CommandLine.h"

#include "app/cli/options/Options.h"
#include "app/cli/recording/RemoteCommands.h"
#include "app/cli/recording/RemoteSide.h"
#include "app/cli/recording/RepeatedRuns.h"
#include "collectors/launch/Launch.h"
#include "collectors/launch/Privileges.h"
#include "core/base/Error.h"
#include "core/base/Installation.h"

namespace dwell {
namespace {

using Words = std::vector<std::string>;

// Without CLI11's own notation for choices, and for options that need or exclude others.
class PlainHelp : public CLI::Formatter {
    std::string make_option_opts(const CLI::Option* option) const override
    {
        std::string value = option->get_type_size() != 0 ? option->get_type_name() : "";
        if (value.starts_with(':'))
            value.erase(0, 1);
        return (value.empty() ? "" : ' ' + value) + (option->get_expected_max() > 1 ? " ..." : "");
    }
};

// Counts the letters to add, drop, change or swap with their neighbour.
std::size_t typosBetween(std::string_view typed, std::string_view known)
{
    std::vector costs(typed.size() + 1, std::vector<std::size_t>(known.size() + 1));
    for (std::size_t row = 0; row <= typed.size(); ++row) {
        for (std::size_t column = 0; column <= known.size(); ++column) {
            std::size_t& cost = costs[row][column] = row + column;
            if (row > 0 && column > 0)
                cost = std::min({costs[row - 1][column] + 1, costs[row][column - 1] + 1,
                                 costs[row - 1][column - 1] + (typed[row - 1] == known[column - 1] ? 0 : 1)});
            if (row > 1 && column > 1 && typed[row - 1] == known[column - 2] &&
                typed[row - 2] == known[column - 1])
                cost = std::min(cost, costs[row - 2][column - 2] + 1);
        }
    }
    return costs.back().back();
}

Error unknownWord(const char* kind, const std::string& typed, const Words& known, const std::string& remedy)
{
    const auto typosOf = [&](const std::string& word) { return typosBetween(typed.substr(0, 40), word); };
    const std::string nearest = std::ranges::min(known, {}, typosOf);
    return {std::string{"there is no "} + kind + " '" + typed + "'",
            typosOf(nearest) <= (typed.size() > 6 ? 2 : 1) ? "did you mean '" + nearest + "'?" : remedy};
}

class CommandLine {
public:
    explicit CommandLine(Words words) : m_words{std::move(words)}
    {
        m_app.set_version_flag("--version", "dwell " + std::string{version()});
        m_app.formatter(std::make_shared<PlainHelp>());
        m_app.require_subcommand(0, 1);
        m_app.footer("Examples:\n  dwell record -- xz -T2 -k big.tar\n  dwell report xz.dwell\n  dwell open "
                     "xz.dwell\n\n"
                     "'dwell COMMAND --help' lists a command's options.");
    }

    // `takeWords` removes those of the command's words that must not go through CLI11, which would split any
    // that look like a [list].
    template <typename Options, typename Run>
    void add(const char* name, const char* description, void (*declare)(CLI::App&, Options&), Run action,
             void (*takeWords)(const CLI::App&, Words&, Options&) = nullptr)
    {
        CLI::App& command = *m_app.add_subcommand(name, description);
        m_commands.emplace_back(name);
        if (m_words.size() < 2 || m_words[1] != name)
            return;
        const auto options = std::make_shared<Options>();
        declare(command, *options);
        if (takeWords != nullptr)
            takeWords(command, m_words, *options);
        m_action = [options, action] {
            if constexpr (std::is_void_v<std::invoke_result_t<Run, Options&>>) {
                action(*options);
                return 0;
            } else {
                return action(*options);
            }
        };
    }

    int run();

private:
    void refuseUnknownOptions(const std::string& remedy) const;

    Words m_words;
    Words m_commands;
    CLI::App m_app{"Dwell records where a program's time goes. Without a command it opens the window.",
                   "dwell"};
    std::function<int()> m_action;
};

void CommandLine::refuseUnknownOptions(const std::string& remedy) const
{
    const CLI::App& command = m_action ? *m_app.get_subcommand(m_words[1]) : m_app;
    Words known;
    for (const CLI::Option* option : command.get_options()) {
        for (const std::string& name : option->get_lnames())
            known.push_back("--" + name);
    }
    for (const std::string& word : command.remaining()) {
        if (word.starts_with('-') && word != "--")
            throw unknownWord("option", word.substr(0, word.find('=')), known, remedy);
    }
}

int CommandLine::run()
{
    const std::string first = m_words.size() > 1 ? m_words[1] : "";
    if (!m_action && m_words.size() > 1 && !first.starts_with('-'))
        throw unknownWord(
            "command", first, m_commands,
            "see 'dwell --help'; 'dwell record' runs a program, and 'dwell open' opens a session");
    try {
        m_app.parse(int(m_words.size()), pointersTo(m_words).data());
    } catch (const CLI::Success& request) {
        return m_app.exit(request);
    } catch (const CLI::ParseError& error) {
        const std::string remedy = "see 'dwell " + (m_action ? first + " " : "") + "--help'";
        refuseUnknownOptions(remedy);
        throw Error{error.what(), remedy};
    }
    if (!m_action)
        runOpen({});
    return m_action();
}

bool takesValue(const CLI::Option* option)
{
    return option != nullptr && option->get_items_expected_max() > 0;
}

// In a group such as -qfo only the last letter can, since what follows one that takes a value is that value.
bool takesNextWord(const CLI::App& command, const std::string& word)
{
    if (word.starts_with("--"))
        return takesValue(command.get_option_no_throw(word));
    const auto letter = std::find_if(word.begin() + 1, word.end(), [&](char each) {
        return takesValue(command.get_option_no_throw(std::string{'-', each}));
    });
    return word.end() - letter == 1;
}

// The command starts after "--", or at the first word that is neither an option nor an option's value.
void takeRecordedCommand(const CLI::App& record, Words& words, RecordOptions& options)
{
    auto word = words.begin() + 2;
    options.typed.assign(word, words.end());
    while (word != words.end() && word->starts_with('-') && *word != "--")
        word += takesNextWord(record, *word) && word + 1 != words.end() ? 2 : 1;
    options.command.assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
    words.erase(word, words.end());
}

void takeControlWords(const CLI::App&, Words& words, ControlOptions& options)
{
    if (words.size() < 4 || words[2].starts_with('-') || words[3].starts_with('-') ||
        words.back() == "--help")
        return;
    options.words.assign(words.begin() + 3, words.end());
    words.resize(3);
}

int dispatchRecord(RecordOptions& options, bool isRaised)
{
    if (options.usesPkexec && !isRaised)
        return runRaised();
    if (!options.keptAs.empty())
        adaptToRemoteSide(options);
    return options.repeat ? runRepeatedly(options) : runRecord(options);
}

void dispatchReport(const ReportOptions& options)
{
    if (!options.output.empty())
        runSessionReport(options.session, options.selection, options.output);
    runReport(options);
}

} // namespace

int runCommandLine(Words words, bool isRaised)
{
    CommandLine line{std::move(words)};
    line.add(
        "record", "Launch a program, or attach to one, and record a session", declareRecord,
        [isRaised](RecordOptions& options) { return dispatchRecord(options, isRaised); },
        takeRecordedCommand);
    line.add("open", "Open sessions or traces in the window", declareOpen, runOpen);
    line.add("report", "Print a session's findings, or one of its tables", declareReport, dispatchReport);
    line.add("chart", "Draw a chart into a file; needs no display", declareChart, runChart);
    line.add("compare", "Say what changed between two sessions, or two sets of runs", declareCompare,
             runCompare);
    line.add("import", "Make a session of another tool's trace", declareImport, runImport);
    line.add("export", "Write a session's events or stacks for another tool", declareExport, runExport);
    line.add("sql", "Query a session's events with SQL", declareSql, runSql);
    line.add("merge", "Join the sessions of several ranks or machines on one timeline", declareMerge,
             runMerge);
    line.add("watch", "Show metrics, requests and zones period by period", declareWatch, runWatch);
    line.add("control", "Switch a running program's instrumentation on and off", declareControl, runControl,
             takeControlWords);
    line.add("doctor", "List the data sources that you can use here, and how to get the rest", declareDoctor,
             runDoctor);
    line.add("symbols", "Add names and source lines to a session from debug files", declareSymbols,
             runSymbols);
    line.add("fetch", "Get a remote recording whose connection was lost", declareFetch, runFetch);
    line.add("air-header", "Turn an AIR configuration into the header that dwell-air needs", declareAirHeader,
             runAirHeader);
    return line.run();
}

} // namespace dwell
