#include "app/cli/AirHeaderCommand.h"
#include "app/cli/CompareCommand.h"
#include "app/cli/ControlCommand.h"
#include "app/cli/ExportCommand.h"
#include "app/cli/ImportCommand.h"
#include "app/cli/MergeCommand.h"
#include "app/cli/RecordCommand.h"
#include "app/cli/RepeatedRuns.h"
#include "app/cli/ReportCommand.h"
#include "app/cli/SqlCommand.h"
#include "app/cli/SymbolsCommand.h"
#include "app/cli/WatchCommand.h"
#include "app/cli/WatchScreen.h"
#include "app/cli/WindowCommands.h"
#include "app/cli/remote/RemoteCommands.h"
#include "app/cli/remote/RemoteSide.h"
#include "collectors/recorder/Launch.h"
#include "collectors/recorder/Privileges.h"
#include "core/base/Error.h"
#include "core/base/Installation.h"
#include "core/base/OutOfMemory.h"
#include "core/base/Remarks.h"
#include "core/compare/Rules.h"

#include <CLI/CLI.hpp>

namespace dwell {
namespace {

constexpr int GeneralFailure = 2;
constexpr int RecordFailure = 125;

template <typename Target, typename Parse>
CLI::Option* addParsed(CLI::App& command, const std::string& name, Target& target, Parse parse,
                       const std::string& kind, const std::string& description)
{
    const auto store = [&target, parse](const std::string& text) { target = parse(text); };
    return command.add_option_function<std::string>(name, store, description)->type_name(kind);
}

void addText(CLI::App& command, const std::string& name, std::optional<std::string>& target,
             const std::string& description)
{
    addParsed(command, name, target, std::identity{}, "NAME", description);
}

void addSelection(CLI::App& command, SelectionRequest& selection)
{
    addParsed(command, "--from", selection.from, parseDuration, "TIME",
              "Start this long after the session does, like 1.5s");
    addParsed(command, "--to", selection.to, parseDuration, "TIME", "End this long after the session starts");
    command.add_option("--thread", selection.threads, "Only this thread; may be repeated")
        ->type_name("NAME|TID")
        ->allow_extra_args(false);
    command.add_option("--rank", selection.ranks, "Only this rank of a merged session; may be repeated")
        ->type_name("N")
        ->allow_extra_args(false);
    addText(command, "--zone", selection.zone, "Only zones, frames, requests or metric nodes of this name");
    addText(command, "--tag", selection.tag, "Only zones with this tag, and those inside them");
    addParsed(command, "--deadline", selection.deadline, parseDeadline, "TIME",
              "In place of the session's, like 1ms, or with a period 800us/1ms");
    CLI::Option* late = command.add_flag_callback(
        "--late", [&] { selection.timeliness = Timeliness::Late; }, "Only spans that miss their deadline");
    command
        .add_flag_callback(
            "--on-time", [&] { selection.timeliness = Timeliness::OnTime; }, "Only spans that meet it")
        ->excludes(late);
    addText(command, "--function", selection.function,
            "The function to mark, or to list callers, callees or lines of");
}

void addFormat(CLI::App& command, std::string& format)
{
    command.add_option("--format", format, "Text is for people; CSV and JSON carry raw numbers")
        ->transform(CLI::IsMember({"text", "csv", "json"}, CLI::ignore_case))
        ->type_name("");
}

CLI::Option* addRemote(CLI::App& command, RecordOptions& options, const std::string& description)
{
    CLI::Option* host = addParsed(command, "--host", options.remote.host, checkedHost, "HOST", description);
    command
        .add_option("--remote-dwell", options.remote.program,
                    "How to start dwell there, like /opt/dwell/bin/dwell")
        ->type_name("COMMAND")
        ->needs(host);
    command.add_option("--sysroot", options.sysroots, "Add symbols from this local folder; may be repeated")
        ->type_name("FOLDER")
        ->allow_extra_args(false)
        ->needs(host);
    return host;
}

CLI::App& addFetch(CLI::App& app, RecordOptions& options)
{
    CLI::App& fetch = *app.add_subcommand("fetch", "Get a remote recording whose connection was lost");
    fetch.add_option("name", options.keptAs, "The recording; without one, they are listed")->type_name("");
    addRemote(fetch, options, "The machine, as ssh takes it")->required();
    fetch.add_option("-o,--output", options.output, "The session to write")->type_name("FILE");
    fetch.add_flag("-f,--force", options.force, "Replace the session if it exists");
    fetch.add_flag("-q,--quiet", options.quiet, "Print only errors");
    fetch.footer("It waits for a recording that still runs. Ctrl-C stops that recording, and fetches it.");
    return fetch;
}

CLI::App& addRecord(CLI::App& app, RecordOptions& options)
{
    CLI::App& record =
        *app.add_subcommand("record", "Launch a program, or attach to one, and record a session");
    record
        .add_option("-o,--output", options.output,
                    "The session to write; %r, %h and %p stand for rank, host and pid")
        ->type_name("FILE");
    record.add_flag("-f,--force", options.force, "Replace the session if it exists");
    record
        .add_option_function<int>(
            "-p,--pid", [&](int pid) { options.pid = pid; }, "Attach to this running process")
        ->type_name("PID");
    addParsed(record, "-d,--duration", options.duration, parseDuration, "TIME",
              "Stop after this long, like 10s");
    record
        .add_option("--deadline", options.deadlines,
                    "For the zones, frames or requests of a name, like slot=1ms, or with a period "
                    "slot=800us/1ms; may be repeated")
        ->type_name("NAME=TIME")
        ->allow_extra_args(false);
    addParsed(record, "--keep", options.keep, parseDuration, "TIME",
              "Keep full detail only for this long, like 5m, and around each miss");
    addParsed(record, "--max-size", options.mostBytes, parseSize, "SIZE",
              "Drop old detail to stay within this size, like 2G");
    record.add_option("--repeat", options.repeat, "Make this many runs, to compare; -o then names a folder")
        ->type_name("N");
    record.add_flag("--follow", options.follow, "Go on until the last descendant has exited");
    record.add_option("-C,--directory", options.directory, "Run the command in this folder")
        ->type_name("FOLDER");
    record.add_option("-e,--env", options.environment, "Set a variable for the command; may be repeated")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    addParsed(record, "--buffer", options.bufferBytes, parseSize, "SIZE",
              "Memory for probe events not yet stored (256M, and more with more threads)");
    record.add_option("--level", options.level, "The highest level of thread states to try")
        ->check(CLI::IsMember({"auto", "tracepoints", "switches", "proc"}))
        ->type_name("");
    addParsed(record, "--config", options.config, std::identity{}, "FILE",
              "Groups, buckets, switches and sampling for metrics, in AIR's format");
    record.add_flag("--no-stacks", options.noStacks, "Leave out call stacks");
    record.add_flag("--no-preload", options.noPreload,
                    "Load nothing into the command: no locks, OpenMP or CPU timers");
    record
        .add_option_function<int>(
            "--rate", [&](int rate) { options.rate = rate; },
            "Call stacks for each second that a thread runs (997)")
        ->type_name("HZ");
    record
        .add_option("--sampler", options.sampler,
                    "Take call stacks with CPU timers even where perf events work")
        ->check(CLI::IsMember({"auto", "timers"}))
        ->type_name("");
    CLI::Option* host = addRemote(record, options, "Record on another machine through ssh, like user@board");
    record.add_flag("--pkexec", options.usesPkexec, "Record in root's detail; the command still runs as you")
        ->excludes(host);
    record.add_option("--kept-as", options.keptAs)->group("");
    record.add_option("--progress-file", options.progressFile)->group("");
    record.add_flag("-q,--quiet", options.quiet, "Print only errors");
    record.add_option("command", options.command, "The program and its arguments, after --")->type_name("");
    record.footer("Examples:\n  dwell record -o xz.dwell -- xz -T2 -k big.tar\n  dwell record --pid 4211 "
                  "--duration 10s");
    return record;
}

CLI::App& addReport(CLI::App& app, ReportOptions& options)
{
    CLI::App& report = *app.add_subcommand("report", "Print a session's findings, or one of its tables");
    report.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    report.add_option("table", options.table, "One of the tables below")->type_name("");
    addFormat(report, options.format);
    report
        .add_option("-o,--output", options.output,
                    "Write the findings, charts and main tables to a .html or .pdf file")
        ->type_name("FILE")
        ->excludes("table")
        ->excludes("--format");
    report.add_option("--csv", options.csvFolder, "Write every table as a CSV file")
        ->type_name("FOLDER")
        ->excludes("table")
        ->excludes("--format")
        ->excludes("--output");
    addSelection(report, options.selection);
    report.footer("Tables:\n" + describeTables() +
                  "\nExample:\n  dwell report xz.dwell threads --from 1s --to 2s --format csv");
    return report;
}

CLI::App& addCompare(CLI::App& app, CompareOptions& options)
{
    CLI::App& compare =
        *app.add_subcommand("compare", "Say what changed between two sessions, or two sets of runs");
    for (const SideIndex side : {BaseSide, CandidateSide})
        compare
            .add_option(SideWords[side], options.subjects[side],
                        "A .dwell file, a folder of runs or, with --run, a command")
            ->required()
            ->type_name("");
    compare
        .add_option("--format", options.format,
                    "Text and Markdown are for people; CSV and JSON carry every figure")
        ->transform(CLI::IsMember({"text", "markdown", "csv", "json"}, CLI::ignore_case))
        ->type_name("");
    compare
        .add_option("--fail-on", options.rules,
                    "Exit with 1 if this holds, or with 2 if it cannot be judged; may be repeated")
        ->type_name("RULE")
        ->allow_extra_args(false);
    compare
        .add_option("--table", options.plan.analyses,
                    "Every figure of this table of 'dwell report', or of all; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    addParsed(compare, "--tolerance", options.plan.tolerancePercent, parsePercent, "PERCENT",
              "A smaller change counts as none (5%)");
    compare
        .add_option("-o,--output", options.report, "Also write a report with charts, to a .html or .pdf file")
        ->type_name("FILE");
    compare.add_option("--csv", options.csvFolder, "Also write every table as a CSV file")
        ->type_name("FOLDER");
    compare.add_flag("--open", options.opensWindow, "Show it in the window")
        ->excludes("--fail-on")
        ->excludes("--format")
        ->excludes("--output")
        ->excludes("--csv");

    RecordOptions& recording = options.recording;
    CLI::Option* run = compare.add_flag("--run", options.runsCommands,
                                        "Record both commands in turns, and compare the runs");
    for (CLI::Option* option :
         {compare.add_option("--repeat", recording.repeat, "Runs of each command (6)")->type_name("N"),
          compare
              .add_option("--runs", recording.output,
                          "Where to keep them; by default a new folder, comparison")
              ->type_name("FOLDER"),
          compare.add_flag("-f,--force", recording.force, "Replace the runs in that folder"),
          addParsed(compare, "-d,--duration", recording.duration, parseDuration, "TIME",
                    "Stop each run after this long"),
          compare.add_flag("--no-stacks", recording.noStacks, "Leave out call stacks")})
        option->needs(run);
    compare.add_flag("-q,--quiet", recording.quiet, "Do not list the runs as they are made");

    addSelection(compare, options.selection);
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const std::string word = SideWords[side];
        addParsed(compare, "--" + word + "-from", options.ranges[side].from, parseDuration, "TIME",
                  "--from, for the " + word + " alone");
        addParsed(compare, "--" + word + "-to", options.ranges[side].to, parseDuration, "TIME",
                  "--to, for the " + word + " alone");
    }
    compare.footer("A verdict needs repeated runs on both sides. A rule reads TABLE:NAME:METRIC>5%, or <-5% "
                   "for a fall;\n"
                   "a * in NAME stands for any text.\n\n"
                   "Examples:\n  dwell compare --run 'xz -1 -c big.tar' 'xz -3 -c big.tar'\n"
                   "  dwell record --repeat 6 -o new -- ./radio\n"
                   "  dwell compare old new --fail-on 'zones:decode:p50_ns>5%' -o report.html\n"
                   "  dwell compare run.dwell run.dwell --base-to 5s --candidate-from 5s --candidate-to 10s");
    return compare;
}

CLI::App& addChart(CLI::App& app, ChartOptions& options)
{
    CLI::App& chart = *app.add_subcommand("chart", "Draw a chart into a file; needs no display");
    chart.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    chart
        .add_option("chart", options.chart,
                    "timeline, flame, histogram, threads, utilization, workers, cpu, rate, buckets, steps, "
                    "frequency, residency, transitions, idle-states or clocks")
        ->required()
        ->type_name("");
    chart.add_option("-o,--output", options.output, "A .png, .svg or .pdf file, or .csv for the numbers")
        ->required()
        ->type_name("FILE");
    addSelection(chart, options.selection);
    chart.add_option("--size", options.size, "In pixels, like 1600x900")->type_name("WxH");
    const auto addFlag = [&](const char* name, const char* description) {
        return chart.add_flag_callback(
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
        return chart.add_option_function<std::string>(name, pass, description)->type_name(kind);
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
    chart.footer("Examples:\n  dwell chart run.dwell histogram --zone decode -o decode.svg\n"
                 "  dwell chart juno.dwell residency --percent -o residency.pdf");
    return chart;
}

CLI::App& addImport(CLI::App& app, ImportOptions& options)
{
    CLI::App& command = *app.add_subcommand("import", "Make a session of another tool's trace");
    command
        .add_option("trace", options.trace, "Recognized by its content, gzipped or not; - is standard input")
        ->required()
        ->type_name("");
    command
        .add_option("-o,--output", options.output, "The session to write; by default named after the trace")
        ->type_name("FILE");
    command.add_flag("-f,--force", options.force, "Replace the session if it exists");
    command.add_option("--domain", options.domains, "CPUs that share a clock, like 0,3-5; may be repeated")
        ->type_name("CPUS")
        ->allow_extra_args(false);
    command.add_flag("-q,--quiet", options.quiet, "Print only errors, and whether the trace is cut short");
    command.footer("Examples:\n  dwell import trace.dat -o juno.dwell --domain 0,3-5 --domain 1,2\n"
                   "  perf script | dwell import - -o perf.dwell");
    return command;
}

CLI::App& addExport(CLI::App& app, ExportOptions& options)
{
    CLI::App& command = *app.add_subcommand("export", "Write a session's events or stacks for another tool");
    command.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    command.add_option("-o,--output", options.output, "Gzipped if it ends in .gz; - is standard output")
        ->required()
        ->type_name("FILE");
    addSelection(command, options.selection);
    command.remove_option(command.get_option("--to"));
    command
        .add_option("--to", options.destinations,
                    "perfetto, chrome, pprof, folded or csv; given again with a time, the end of the range")
        ->type_name("FORMAT")
        ->allow_extra_args(false);
    addText(command, "--table", options.table, "For CSV, one of the event tables of 'dwell sql' (events)");
    const auto addCost = [&](const char* name, CostKind kind, const char* description) {
        command.add_flag_callback(name, [&options, kind] { options.costs.push_back(kind); }, description);
    };
    addCost("--waiting", CostKind::Waiting, "For pprof and folded, blocked time in place of CPU time");
    addCost("--zones", CostKind::Zones, "Likewise zones");
    addCost("--idle", CostKind::IdlenessCaused, "Likewise idleness caused");
    addCost("--locks", CostKind::WaitingCaused, "Likewise waiting for locks caused");
    command.add_flag("-q,--quiet", options.quiet, "Print only errors, and what the export lacks");
    command.footer("Examples:\n  dwell export run.dwell --to perfetto -o run.pftrace\n"
                   "  dwell export run.dwell --to csv --from 1s --to 2s -o second.csv.gz");
    return command;
}

CLI::App& addSql(CLI::App& app, SqlOptions& options)
{
    CLI::App& sql = *app.add_subcommand("sql", "Query a session's events with SQL");
    sql.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    sql.add_option("query", options.query, "A SELECT in SQLite's dialect; - is standard input")
        ->required()
        ->type_name("");
    addFormat(sql, options.format);
    addSelection(sql, options.selection);
    sql.footer(describeSqlTables);
    return sql;
}

CLI::App& addMerge(CLI::App& app, MergeOptions& options)
{
    CLI::App& merge =
        *app.add_subcommand("merge", "Join the sessions of several ranks or machines on one timeline");
    merge.add_option("sessions", options.sessions, ".dwell files")->required()->type_name("");
    merge.add_option("-o,--output", options.output, "The session to write")->required()->type_name("FILE");
    merge.add_flag("-f,--force", options.force, "Replace the session if it exists");
    merge.add_flag("--align-starts", options.alignsStarts,
                   "Let them all start together, whatever their clocks say");
    merge.add_flag("-q,--quiet", options.quiet, "Print only errors");
    merge.footer("Example:\n  mpirun -n 4 dwell record -o rank-%r.dwell -- ./solver\n"
                 "  dwell merge -o job.dwell rank-*.dwell\n  dwell report job.dwell imbalance");
    return merge;
}

CLI::App& addAirHeader(CLI::App& app, AirHeaderOptions& options)
{
    CLI::App& header =
        *app.add_subcommand("air-header", "Turn an AIR configuration into the header that dwell-air needs");
    header.add_option("config", options.config, "The configuration file")->required()->type_name("");
    header.add_option("-o,--output", options.folder, "Where to write dwell_air_config.h")
        ->required()
        ->type_name("FOLDER");
    header.footer("Example:\n  dwell air-header air.cfg -o generated\n"
                  "  c++ -I generated main.cpp $(pkg-config --cflags --libs dwell-air)");
    return header;
}

CLI::App& addSymbols(CLI::App& app, SymbolsOptions& options)
{
    CLI::App& symbols =
        *app.add_subcommand("symbols", "Add names and source lines to a session from debug files");
    symbols.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    symbols
        .add_option("places", options.search.paths, "Files and folders to search besides the standard ones")
        ->type_name("");
    symbols.add_flag("--debuginfod", options.search.asksDebuginfod,
                     "Also ask the servers in DEBUGINFOD_URLS");
    symbols.footer("Example:\n  dwell symbols board.dwell ~/sdk/sysroot build/");
    return symbols;
}

CLI::App& addControl(CLI::App& app, ControlOptions& options)
{
    CLI::App& control =
        *app.add_subcommand("control", "Switch a running program's instrumentation on and off");
    control.add_option("pid", options.pid, "The process; its descendants are included")
        ->required()
        ->type_name("");
    control.add_option("command", options.words, "One of those below; without one, the state is printed")
        ->type_name("");
    addFormat(control, options.format);
    control.footer("Commands:\n"
                   "  off [WHAT]        stop counting; without WHAT, the master switch\n"
                   "  on [WHAT]         count again; 'on all' also undoes every switch by name\n"
                   "  reset [WHAT]      cumulative figures count from now; the session keeps everything\n"
                   "  period TIME       the length of a period, in steps of 100ms\n"
                   "  sample N [WHAT]   queues keep one call in N\n"
                   "WHAT is all, group NAME..., node NAME... (a metric or a request) or zone NAME...\n\n"
                   "Examples:\n"
                   "  dwell control 4211 off zone decode\n"
                   "  dwell control 4211 reset group storage\n"
                   "  dwell control 4211 period 500ms\n"
                   "  dwell control 4211 sample 100 node submit_queue");
    return control;
}

CLI::App& addWatch(CLI::App& app, WatchOptions& options)
{
    CLI::App& watch = *app.add_subcommand("watch", "Show metrics, requests and zones period by period");
    watch.add_option("subject", options.subject, "A pid, or a .dwell file")->required()->type_name("");
    CLI::Option* stats =
        watch.add_option("--stats", options.stats, "Rewrite this file each second")->type_name("FILE");
    watch
        .add_option("--figures", options.figures,
                    "What that file holds: the totals, or the last second alone")
        ->check(CLI::IsMember({"cumulative", "period"}))
        ->type_name("")
        ->needs(stats);
    watch.add_flag("--json", options.json, "Print a JSON line per period; the default without a terminal");
    watch.add_flag("--threads", options.threads, "Give each thread its own rows");
    addParsed(watch, "--period", options.period, parseDuration, "TIME",
              "In place of the process's own period, like 500ms");
    addParsed(watch, "-d,--duration", options.duration, parseDuration, "TIME",
              "Stop after this long, like 10s");
    watch.add_option("-o,--output", options.output, "Keep what is recorded as this session")
        ->type_name("FILE");
    watch.add_flag("-f,--force", options.force, "Replace that session if it exists");
    watch.footer("Keys:\n" + std::string{describeWatchKeys()} +
                 "\nExamples:\n  dwell watch 4211\n  dwell watch 4211 --json --period 500ms --duration 10s\n"
                 "  dwell watch 4211 --stats stats.log --figures period");
    return watch;
}

// The "--", or the first word that is neither an option nor an option's value.
char** findCommand(const CLI::App& record, char** word, char** end)
{
    for (; word != end && **word == '-' && std::string_view{*word} != "--"; ++word) {
        const CLI::Option* option = record.get_option_no_throw(*word);
        // In a group such as -qfo, the last letter may take a value.
        if (const std::string_view text{*word}; option == nullptr && !text.starts_with("--")) {
            for (const char letter : text.substr(1)) {
                // What follows a letter that takes a value is that value.
                if (option != nullptr && option->get_items_expected_max() > 0) {
                    option = nullptr;
                    break;
                }
                option = record.get_option_no_throw(std::string{'-', letter});
            }
        }
        if (option != nullptr && option->get_items_expected_max() > 0 && word + 1 != end)
            ++word;
    }
    return word;
}

int dispatchRecord(RecordOptions& options, bool isRaised)
{
    if (options.usesPkexec && !isRaised)
        return runRaised();
    if (!options.keptAs.empty())
        adaptToRemoteSide(options);
    return options.repeat ? runRepeatedly(options) : runRecord(options);
}

int run(int argc, char** argv, bool isRaised = false)
{
    if (argc == 3 && argv[1] == RaisedOption) {
        std::vector<std::string> words = becomeRaisedCopyOf(int(std::strtol(argv[2], nullptr, 10)));
        return run(int(words.size()), pointersTo(words).data(), true);
    }
    if (argc > 1 && std::string_view{argv[1]} == "remote") {
        runRemoteSide({argv + 2, argv + argc});
        return 0;
    }

    CLI::App app{"Dwell records where a program's time goes. Without a command it opens the window.",
                 "dwell"};
    app.set_version_flag("--version", "dwell " + std::string{version()});
    app.require_subcommand(0, 1);

    RecordOptions recordOptions;
    ReportOptions reportOptions;
    ChartOptions chartOptions;
    std::vector<std::string> files;
    std::string doctorFormat = "text";
    const CLI::App& record = addRecord(app, recordOptions);
    const CLI::App& report = addReport(app, reportOptions);
    const CLI::App& chart = addChart(app, chartOptions);
    CompareOptions compareOptions;
    const CLI::App& compare = addCompare(app, compareOptions);
    ControlOptions controlOptions;
    const CLI::App& control = addControl(app, controlOptions);
    WatchOptions watchOptions;
    const CLI::App& watch = addWatch(app, watchOptions);
    ImportOptions importOptions;
    const CLI::App& importCommand = addImport(app, importOptions);
    app.add_subcommand("open", "Open sessions or traces in the window")
        ->add_option("files", files, ".dwell files, or traces of other tools")
        ->type_name("");
    CLI::App& doctor =
        *app.add_subcommand("doctor", "List the data sources that you can use here, and how to get the rest");
    addFormat(doctor, doctorFormat);
    ExportOptions exportOptions;
    const CLI::App& exportCommand = addExport(app, exportOptions);
    SqlOptions sqlOptions;
    const CLI::App& sql = addSql(app, sqlOptions);
    MergeOptions mergeOptions;
    const CLI::App& merge = addMerge(app, mergeOptions);
    RecordOptions fetchOptions;
    const CLI::App& fetch = addFetch(app, fetchOptions);
    SymbolsOptions symbolsOptions;
    const CLI::App& symbols = addSymbols(app, symbolsOptions);
    AirHeaderOptions airHeaderOptions;
    const CLI::App& airHeader = addAirHeader(app, airHeaderOptions);

    if (argc > 1 && argv[1][0] != '-' &&
        app.get_subcommands([&](const CLI::App* each) { return each->check_name(argv[1]); }).empty())
        throw Error{"there is no command '" + std::string{argv[1]} + "'",
                    "see 'dwell --help'; 'dwell record' runs a program, and 'dwell open' opens a session"};
    // The target's words bypass CLI11, which would split those that look like [lists].
    if (argc > 1 && std::string_view{argv[1]} == "record") {
        recordOptions.typed.assign(argv + 2, argv + argc);
        char** first = findCommand(record, argv + 2, argv + argc);
        const bool isSeparated = first != argv + argc && std::string_view{*first} == "--";
        recordOptions.command.assign(first + (isSeparated ? 1 : 0), argv + argc);
        argc = int(first - argv);
    }
    // So do names.
    if (argc > 3 && std::string_view{argv[1]} == "control" && argv[2][0] != '-' && argv[3][0] != '-') {
        controlOptions.words.assign(argv + 3, argv + argc);
        argc = controlOptions.words.back() == "--help" ? argc : 3;
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto commands = app.get_subcommands();
        throw Error{error.what(),
                    "see 'dwell " + (commands.empty() ? "" : commands.front()->get_name() + " ") + "--help'"};
    }

    if (record.parsed())
        return dispatchRecord(recordOptions, isRaised);
    if (compare.parsed())
        return runCompare(compareOptions);
    if (report.parsed() && !reportOptions.output.empty())
        runSessionReport(reportOptions.session, reportOptions.selection, reportOptions.output);
    if (report.parsed())
        runReport(reportOptions);
    else if (importCommand.parsed())
        runImport(importOptions);
    else if (airHeader.parsed())
        runAirHeader(airHeaderOptions);
    else if (exportCommand.parsed())
        runExport(exportOptions);
    else if (sql.parsed())
        runSql(sqlOptions);
    else if (merge.parsed())
        runMerge(mergeOptions);
    else if (fetch.parsed())
        runFetch(fetchOptions);
    else if (symbols.parsed())
        runSymbols(symbolsOptions);
    else if (control.parsed())
        runControl(controlOptions);
    else if (watch.parsed())
        runWatch(watchOptions);
    else if (doctor.parsed())
        runDoctor(doctorFormat);
    else if (chart.parsed())
        runChart(chartOptions);
    else
        runOpen(files);
    return 0;
}

} // namespace
} // namespace dwell

int main(int argc, char** argv)
{
    dwell::explainLackOfMemory();
    try {
        return dwell::run(argc, argv);
    } catch (const std::exception& error) {
        dwell::printRemark(error.what());
        const std::string_view command = argc > 1 ? argv[1] : "";
        return command == "record" || command == dwell::RaisedOption ? dwell::RecordFailure
                                                                     : dwell::GeneralFailure;
    }
}
