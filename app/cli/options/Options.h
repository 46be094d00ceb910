#pragma once

#include "app/cli/commands/AirHeaderCommand.h"
#include "app/cli/commands/CompareCommand.h"
#include "app/cli/commands/ControlCommand.h"
#include "app/cli/commands/ExportCommand.h"
#include "app/cli/commands/ImportCommand.h"
#include "app/cli/commands/MergeCommand.h"
#include "app/cli/commands/ReportCommand.h"
#include "app/cli/commands/SqlCommand.h"
#include "app/cli/commands/SymbolsCommand.h"
#include "app/cli/commands/WatchCommand.h"
#include "app/cli/commands/WindowCommands.h"
#include "app/cli/recording/RecordCommand.h"

#include <CLI/CLI.hpp>

// Each command's options and help. CLI11 is slow to compile, so only this folder includes it.
namespace dwell {

template <typename Target, typename Parse>
CLI::Option* addParsed(CLI::App& command, const std::string& name, Target& target, Parse parse,
                       const std::string& kind, const std::string& description)
{
    const auto store = [&target, parse](const std::string& text) { target = parse(text); };
    return command.add_option_function<std::string>(name, store, description)->type_name(kind);
}

void addText(CLI::App& command, const std::string& name, std::optional<std::string>& target,
             const std::string& description);
void addSelection(CLI::App& command, SelectionRequest& selection);
void addFormat(CLI::App& command, std::string& format);

void declareFetch(CLI::App& command, RecordOptions& options);
void declareRecord(CLI::App& command, RecordOptions& options);
void declareReport(CLI::App& command, ReportOptions& options);
void declareCompare(CLI::App& command, CompareOptions& options);
void declareChart(CLI::App& command, ChartOptions& options);
void declareImport(CLI::App& command, ImportOptions& options);
void declareExport(CLI::App& command, ExportOptions& options);
void declareSql(CLI::App& command, SqlOptions& options);
void declareMerge(CLI::App& command, MergeOptions& options);
void declareAirHeader(CLI::App& command, AirHeaderOptions& options);
void declareSymbols(CLI::App& command, SymbolsOptions& options);
void declareControl(CLI::App& command, ControlOptions& options);
void declareWatch(CLI::App& command, WatchOptions& options);
void declareOpen(CLI::App& command, std::vector<std::string>& files);
void declareDoctor(CLI::App& command, std::string& format);

} // namespace dwell
