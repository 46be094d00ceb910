#include "storage/session/SymbolRewrite.h"

#include "storage/session/SessionFile.h"
#include "storage/session/StackTables.h"

#include <fmt/core.h>

namespace dwell {

void rewriteSymbols(const std::string& path, const std::function<bool(StackTable&)>& change)
{
    // Closing it rolls back.
    const std::unique_ptr<Database> database = openSession(path);
    if (const auto recorder = liveRecorder(*database))
        throw Error{fmt::format("process {} is still recording to '{}'", *recorder, path),
                    "add symbols once that has ended"};
    database->execute("BEGIN IMMEDIATE");
    const bool hasStacks = countStacks(*database) > 0;
    StackTable table = hasStacks ? StackTable{} : StackTable::initial();
    if (Checksums found; hasStacks)
        readNewStacks(*database, table, found);
    if (!change(table) || !hasStacks)
        return;
    Checksums sums{*database};
    using enum Checked;
    for (const Checked each : {Modules, Files, Functions, Sites, Frames})
        sums.empty(*database, each);
    table.nodes.clear(); // they stay as they are
    writeStacks(*database, sums, table);
    sums.store(*database);
    database->execute("COMMIT");
}

} // namespace dwell
