// The options of the commands that make one file of another.
#include "app/cli/options/Options.h"

namespace dwell {

void declareImport(CLI::App& command, ImportOptions& options)
{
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
}

void declareExport(CLI::App& command, ExportOptions& options)
{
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
}

void declareMerge(CLI::App& command, MergeOptions& options)
{
    command.add_option("sessions", options.sessions, ".dwell files")->required()->type_name("");
    command.add_option("-o,--output", options.output, "The session to write")->required()->type_name("FILE");
    command.add_flag("-f,--force", options.force, "Replace the session if it exists");
    command.add_flag("--align-starts", options.alignsStarts,
                     "Let them all start together, whatever their clocks say");
    command.add_flag("-q,--quiet", options.quiet, "Print only errors");
    command.footer("Example:\n  mpirun -n 4 dwell record -o rank-%r.dwell -- ./solver\n"
                   "  dwell merge -o job.dwell rank-*.dwell\n  dwell report job.dwell imbalance");
}

void declareSymbols(CLI::App& command, SymbolsOptions& options)
{
    command.add_option("session", options.session, "A .dwell file")->required()->type_name("");
    command
        .add_option("places", options.search.paths, "Files and folders to search besides the standard ones")
        ->type_name("");
    command.add_flag("--debuginfod", options.search.asksDebuginfod,
                     "Also ask the servers in DEBUGINFOD_URLS");
    command.footer("Example:\n  dwell symbols board.dwell ~/sdk/sysroot build/");
}

void declareAirHeader(CLI::App& command, AirHeaderOptions& options)
{
    command.add_option("config", options.config, "The configuration file")->required()->type_name("");
    command.add_option("-o,--output", options.folder, "Where to write dwell_air_config.h")
        ->required()
        ->type_name("FOLDER");
    command.footer("Example:\n  dwell air-header air.cfg -o generated\n"
                   "  c++ -I generated main.cpp $(pkg-config --cflags --libs dwell-air)");
}

} // namespace dwell
