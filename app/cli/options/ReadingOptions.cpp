// The options of the commands that show what is in sessions.
#include "app/cli/options/Options.h"

#include "core/compare/Rules.h"

namespace dwell {

void declareOpen(CLI::App& command, std::vector<std::string>& files)
{
    command.add_option("files", files, ".dwell files, or traces of other tools")->type_name("");
    command.footer("Examples:\n  dwell open xz.dwell\n  dwell open old.dwell new.dwell trace.dat");
}

void declareReport(CLI::App& command, ReportOptions& options)
{
    command.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    command.add_option("table", options.table, "One of the tables below")->type_name("");
    addFormat(command, options.format);
    command
        .add_option("-o,--output", options.output,
                    "Write the findings, charts and main tables to a .html or .pdf file")
        ->type_name("FILE")
        ->excludes("table")
        ->excludes("--format");
    command.add_option("--csv", options.csvFolder, "Write every table as a CSV file")
        ->type_name("FOLDER")
        ->excludes("table")
        ->excludes("--format")
        ->excludes("--output");
    command.add_option("--sort", options.sortKey, "By this column of CSV, like total_ns; the largest first")
        ->type_name("COLUMN")
        ->needs("table");
    command.add_option("--top", options.mostRows, "Only the first rows")
        ->check(CLI::Range(1, INT_MAX).description(""))
        ->type_name("N")
        ->needs("table");
    addSelection(command, options.selection);
    command.footer("Tables:\n" + describeTables() +
                   "\nExample:\n  dwell report xz.dwell threads --from 1s --to 2s --format csv");
}

void declareChart(CLI::App& command, ChartOptions& options)
{
    command.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    command
        .add_option("chart", options.chart,
                    "timeline, flame, histogram, threads, utilization, workers, cpu, rate, buckets, steps, "
                    "frequency, residency, transitions, idle-states or clocks")
        ->required()
        ->type_name("");
    command.add_option("-o,--output", options.output, "A .png, .svg or .pdf file, or .csv for the numbers")
        ->required()
        ->type_name("FILE");
    addSelection(command, options.selection);
    command.add_option("--size", options.size, "In pixels, like 1600x900")->type_name("WxH");
    const auto addFlag = [&](const char* name, const char* description) {
        return command.add_flag_callback(
            name, [&options, name] { options.flags.emplace_back(name); }, description);
    };
    addFlag("--linear", "Linear instead of logarithmic durations in a histogram");
    addFlag("--inverted", "Start a flame graph from what ran, with its callers below");
    addFlag("--by-thread", "Split a flame graph by thread");
    addFlag("--in-full", "Keep template arguments and start-up frames in a flame graph");
    const std::array costs{addFlag("--waiting", "A flame graph of blocked time"),
                           addFlag("--zones", "A flame graph of zones"),
                           addFlag("--idle", "A flame graph of idleness caused"),
                           addFlag("--locks", "A flame graph of waiting for locks caused")};
    for (std::size_t index = 0; index < costs.size(); ++index) {
        for (CLI::Option* earlier : std::span{costs}.first(index))
            costs[index]->excludes(earlier);
    }
    const auto addValue = [&](const char* name, const char* kind, const char* description) {
        const auto pass = [&options, name](const std::string& value) {
            options.flags.push_back(name + ("=" + value));
        };
        return command.add_option_function<std::string>(name, pass, description)->type_name(kind);
    };
    addValue("--domain", "CPU", "Only the frequency domain of this CPU")
        ->check(CLI::Number)
        ->excludes(
            addValue("--cpu", "CPU", "Only the frequency or idle states of this CPU")->check(CLI::Number))
        ->excludes(addFlag("--per-cpu", "Frequencies for each CPU, instead of each domain"));
    addFlag("--compact", "One row for each domain or CPU, as when there are more than 8");
    addFlag("--percent", "Residency, transitions or idle states as shares")
        ->excludes(addFlag("--rate", "Transitions per second"));
    addFlag("--active", "Only the active residency");
    addFlag("--no-average", "No average line over a frequency or clock");
    addFlag("--no-bands", "No bands where the scheduler was overutilized");
    addValue("--clock", "NAME", "Only this clock or devfreq device");
    command.footer("Examples:\n  dwell chart run.dwell histogram --zone decode -o decode.svg\n"
                   "  dwell chart juno.dwell residency --percent -o residency.pdf");
}

void declareCompare(CLI::App& command, CompareOptions& options)
{
    for (const SideIndex side : {BaseSide, CandidateSide})
        command
            .add_option(SideWords[side], options.subjects[side],
                        "A .dwell file, a folder of runs or, with --run, a command")
            ->required()
            ->type_name("");
    command
        .add_option("--format", options.format,
                    "Text and Markdown are for people; CSV and JSON carry every figure")
        ->transform(CLI::IsMember({"text", "markdown", "csv", "json"}, CLI::ignore_case))
        ->type_name("");
    command
        .add_option("--fail-on", options.rules,
                    "Exit with 1 if this holds, or with 2 if it cannot be judged; may be repeated")
        ->type_name("RULE")
        ->allow_extra_args(false);
    command
        .add_option("--table", options.plan.analyses,
                    "Every figure of this table of 'dwell report', or of all; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    addParsed(command, "--tolerance", options.plan.tolerancePercent, parsePercent, "PERCENT",
              "A smaller change counts as none (5%)");
    command
        .add_option("-o,--output", options.report, "Also write a report with charts, to a .html or .pdf file")
        ->type_name("FILE");
    command.add_option("--csv", options.csvFolder, "Also write every table as a CSV file")
        ->type_name("FOLDER");
    command.add_flag("--open", options.opensWindow, "Show it in the window")
        ->excludes("--fail-on")
        ->excludes("--format")
        ->excludes("--output")
        ->excludes("--csv");

    RecordOptions& recording = options.recording;
    CLI::Option* run = command.add_flag("--run", options.runsCommands,
                                        "Record both commands in turns, and compare the runs");
    for (CLI::Option* option :
         {command.add_option("--repeat", recording.repeat, "Runs of each command (6)")->type_name("N"),
          command
              .add_option("--runs", recording.output,
                          "Where to keep them; by default a new folder, comparison")
              ->type_name("FOLDER"),
          command.add_flag("-f,--force", recording.force, "Replace the runs in that folder"),
          addParsed(command, "-d,--duration", recording.duration, parseDuration, "TIME",
                    "Stop each run after this long"),
          command.add_flag("--no-stacks", recording.noStacks, "Leave out call stacks")})
        option->needs(run);
    command.add_flag("-q,--quiet", recording.quiet, "Do not list the runs as they are made");

    addSelection(command, options.selection);
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const std::string word = SideWords[side];
        addParsed(command, "--" + word + "-from", options.ranges[side].from, parseDuration, "TIME",
                  "--from, for the " + word + " alone");
        addParsed(command, "--" + word + "-to", options.ranges[side].to, parseDuration, "TIME",
                  "--to, for the " + word + " alone");
    }
    command.footer("A verdict needs repeated runs on both sides. A rule reads TABLE:NAME:METRIC>5%, or <-5% "
                   "for a fall;\n"
                   "a * in NAME stands for any text.\n\n"
                   "Examples:\n  dwell compare --run 'xz -1 -c big.tar' 'xz -3 -c big.tar'\n"
                   "  dwell record --repeat 6 -o new -- ./radio\n"
                   "  dwell compare old new --fail-on 'zones:decode:p50_ns>5%' -o report.html\n"
                   "  dwell compare run.dwell run.dwell --base-to 5s --candidate-from 5s --candidate-to 10s");
}

void declareSql(CLI::App& command, SqlOptions& options)
{
    command.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    command.add_option("query", options.query, "A SELECT in SQLite's dialect; - is standard input")
        ->required()
        ->type_name("");
    addFormat(command, options.format);
    addSelection(command, options.selection);
    command.footer(describeSqlTables);
}

} // namespace dwell
