#include "app/cli/commands/SymbolsCommand.h"

#include "storage/session/SymbolRewrite.h"

#include <fmt/core.h>

namespace dwell {

void runSymbols(const SymbolsOptions& options)
{
    SymbolReport report;
    rewriteSymbols(options.session, [&](StackTable& table) {
        report = addSymbols(table, options.search);
        return !report.improved.empty();
    });
    fmt::print("{}", report.text());
    if (!report.lacking.empty())
        fmt::print("Install their debug packages, or name a folder with their debug files{}.\n",
                   options.search.asksDebuginfod ? "" : ", or add --debuginfod");
}

} // namespace dwell
