// The options of the commands that deal with running programs.
#include "app/cli/options/Options.h"

#include "app/cli/commands/WatchScreen.h"

namespace dwell {

namespace {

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

} // namespace

void declareRecord(CLI::App& command, RecordOptions& options)
{
    command
        .add_option("-o,--output", options.output,
                    "The session to write; %r, %h and %p stand for rank, host and pid")
        ->type_name("FILE");
    command.add_flag("-f,--force", options.force, "Replace the session if it exists");
    command
        .add_option_function<int>(
            "-p,--pid", [&](int pid) { options.pid = pid; }, "Attach to this running process")
        ->type_name("PID");
    addParsed(command, "-d,--duration", options.duration, parseDuration, "TIME",
              "Stop after this long, like 10s");
    command
        .add_option("--deadline", options.deadlines,
                    "For the zones, frames or requests of a name, like slot=1ms, or with a period "
                    "slot=800us/1ms; may be repeated")
        ->type_name("NAME=TIME")
        ->allow_extra_args(false);
    addParsed(command, "--keep", options.keep, parseDuration, "TIME",
              "Keep full detail only for this long, like 5m, and around each miss");
    addParsed(command, "--max-size", options.mostBytes, parseSize, "SIZE",
              "Drop old detail to stay within this size, like 2G");
    command.add_option("--repeat", options.repeat, "Make this many runs, to compare; -o then names a folder")
        ->type_name("N");
    command.add_flag("--follow", options.follow, "Go on until the last descendant has exited");
    command.add_option("-C,--directory", options.directory, "Run the command in this folder")
        ->type_name("FOLDER");
    command.add_option("-e,--env", options.environment, "Set a variable for the command; may be repeated")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    addParsed(command, "--buffer", options.bufferBytes, parseSize, "SIZE",
              "Memory for probe events not yet stored (256M, and more with more threads)");
    command.add_option("--level", options.level, "The highest level of thread states to try")
        ->check(CLI::IsMember({"auto", "tracepoints", "switches", "proc"}))
        ->type_name("");
    addParsed(command, "--config", options.config, std::identity{}, "FILE",
              "Groups, buckets, switches and sampling for metrics, in AIR's format");
    command.add_flag("--no-stacks", options.noStacks, "Leave out call stacks");
    command.add_flag("--no-preload", options.noPreload,
                     "Load nothing into the command: no locks, OpenMP or CPU timers");
    command
        .add_option_function<int>(
            "--rate", [&](int rate) { options.rate = rate; },
            "Call stacks for each second that a thread runs (997)")
        ->type_name("HZ");
    command
        .add_option("--sampler", options.sampler,
                    "Take call stacks with CPU timers even where perf events work")
        ->check(CLI::IsMember({"auto", "timers"}))
        ->type_name("");
    CLI::Option* host = addRemote(command, options, "Record on another machine through ssh, like user@board");
    command
        .add_flag("--pkexec", options.usesPkexec, "Record in root's detail; the command still runs as you")
        ->excludes(host);
    command.add_option("--kept-as", options.keptAs)->group("");
    command.add_option("--progress-file", options.progressFile)->group("");
    command.add_flag("-q,--quiet", options.quiet, "Print only errors");
    command.add_option("command", options.command, "The program and its arguments, after --")->type_name("");
    command.footer("Examples:\n  dwell record -o xz.dwell -- xz -T2 -k big.tar\n  dwell record --pid 4211 "
                   "--duration 10s");
}

void declareFetch(CLI::App& command, RecordOptions& options)
{
    command.add_option("name", options.keptAs, "The recording; without one, they are listed")->type_name("");
    addRemote(command, options, "The machine, as ssh takes it")->required();
    command.add_option("-o,--output", options.output, "The session to write")->type_name("FILE");
    command.add_flag("-f,--force", options.force, "Replace the session if it exists");
    command.add_flag("-q,--quiet", options.quiet, "Print only errors");
    command.footer(
        "It waits for a recording that still runs. Ctrl-C stops that recording, and fetches it.\n\n"
        "Example:\n  dwell fetch --host pi@board");
}

void declareWatch(CLI::App& command, WatchOptions& options)
{
    command.add_option("subject", options.subject, "A pid, or a .dwell file")->required()->type_name("");
    CLI::Option* stats =
        command.add_option("--stats", options.stats, "Rewrite this file each second")->type_name("FILE");
    command
        .add_option("--figures", options.figures,
                    "What that file holds: the totals, or the last second alone")
        ->check(CLI::IsMember({"cumulative", "period"}))
        ->type_name("")
        ->needs(stats);
    command.add_flag("--json", options.json, "Print a JSON line per period; the default without a terminal");
    command.add_flag("--threads", options.threads, "Give each thread its own rows");
    addParsed(command, "--period", options.period, parseDuration, "TIME",
              "In place of the process's own period, like 500ms");
    addParsed(command, "-d,--duration", options.duration, parseDuration, "TIME",
              "Stop after this long, like 10s");
    command.add_option("-o,--output", options.output, "Keep what is recorded as this session")
        ->type_name("FILE");
    command.add_flag("-f,--force", options.force, "Replace that session if it exists");
    command.footer(
        "Keys:\n" + std::string{describeWatchKeys()} +
        "\nExamples:\n  dwell watch 4211\n  dwell watch 4211 --json --period 500ms --duration 10s\n"
        "  dwell watch 4211 --stats stats.log --figures period");
}

void declareControl(CLI::App& command, ControlOptions& options)
{
    command.add_option("pid", options.pid, "The process; its descendants are included")
        ->required()
        ->type_name("");
    command.add_option("command", options.words, "One of those below; without one, the state is printed")
        ->type_name("");
    addFormat(command, options.format);
    command.footer("Commands:\n"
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
}

void declareDoctor(CLI::App& command, std::string& format)
{
    format = "text";
    addFormat(command, format);
    command.footer("Examples:\n  dwell doctor\n  sudo dwell doctor");
}

} // namespace dwell
