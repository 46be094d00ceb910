#include "storage/session/StackTables.h"

#include "core/model/Keys.h"
#include "storage/session/Rows.h"

namespace dwell {
namespace {

constexpr int FirstFormatWithStacks = 2;

void writeSites(Database& database, Checksums& sums, const std::vector<Site>& sites)
{
    auto id = database.valueOf<std::int64_t>("SELECT max(id) + 1 FROM sites");
    for (const Site& site : sites) {
        sums.insert(database, Checked::Sites, "INSERT INTO sites VALUES (?, ?, ?, ?)", id, site.module,
                    site.address, site.isSpinning);
        for (int depth = 0; const Frame& frame : site.frames)
            sums.insert(database, Checked::Frames, "INSERT INTO frames VALUES (?, ?, ?, ?, ?)", id, depth++,
                        frame.function, frame.file, frame.line);
        ++id;
    }
}

void readNewSites(Database& database, Checksums& found, std::vector<Site>& sites)
{
    const std::size_t first = sites.size();
    readNewRows(database, found[Checked::Sites],
                "SELECT id, module, address, is_spinning FROM sites WHERE id >= ? ORDER BY id", sites,
                [](SummedRows& row, auto& id, Site& site) {
                    row.read(id, site.module, site.address, site.isSpinning);
                });
    for (SummedRows row{
             found[Checked::Frames], database,
             "SELECT site, depth, function, file, line FROM frames WHERE site >= ? ORDER BY site, depth",
             first};
         row.next();) {
        std::size_t site = 0;
        int depth = 0;
        Frame frame;
        row.read(site, depth, frame.function, frame.file, frame.line);
        if (site < sites.size())
            sites[site].frames.push_back(frame);
    }
}

void readModule(SummedRows& row, std::size_t& id, Module& module)
{
    std::string kind;
    std::string symbols;
    row.read(id, module.path, module.buildId, kind, symbols);
    module.kind = parseKey<ModuleKind>(kind);
    module.symbols = parseKey<SymbolDetail>(symbols);
}

} // namespace

void writeStacks(Database& database, Checksums& sums, const StackTable& additions)
{
    for (auto id = database.valueOf<std::int64_t>("SELECT max(id) + 1 FROM modules");
         const Module& module : additions.modules)
        sums.insert(database, Checked::Modules, "INSERT INTO modules VALUES (?, ?, ?, ?, ?)", id++,
                    module.path, module.buildId, keyOf(module.kind), keyOf(module.symbols));
    for (auto id = database.valueOf<std::int64_t>("SELECT max(id) + 1 FROM files");
         const std::string& path : additions.files)
        sums.insert(database, Checked::Files, "INSERT INTO files VALUES (?, ?)", id++, path);
    for (auto id = database.valueOf<std::int64_t>("SELECT max(id) + 1 FROM functions");
         const Function& function : additions.functions)
        sums.insert(database, Checked::Functions, "INSERT INTO functions VALUES (?, ?, ?, ?)", id++,
                    function.module, function.name, function.hasName);
    writeSites(database, sums, additions.sites);
    for (auto id = database.valueOf<std::int64_t>("SELECT max(id) + 1 FROM stacks");
         const StackNode& node : additions.nodes)
        sums.insert(database, Checked::Stacks, "INSERT INTO stacks VALUES (?, ?, ?)", id++, node.caller,
                    node.site);
}

void readNewStacks(Database& database, StackTable& table, Checksums& found)
{
    readNewRows(database, found[Checked::Modules],
                "SELECT id, path, build_id, kind, symbols FROM modules WHERE id >= ? ORDER BY id",
                table.modules, readModule);
    readNewRows(database, found[Checked::Files], "SELECT id, path FROM files WHERE id >= ? ORDER BY id",
                table.files, [](SummedRows& row, auto& id, std::string& path) { row.read(id, path); });
    readNewRows(database, found[Checked::Functions],
                "SELECT id, module, name, has_name FROM functions WHERE id >= ? ORDER BY id", table.functions,
                [](SummedRows& row, auto& id, Function& each) {
                    row.read(id, each.module, each.name, each.hasName);
                });
    readNewSites(database, found, table.sites);
    readNewRows(database, found[Checked::Stacks],
                "SELECT id, caller, site FROM stacks WHERE id >= ? ORDER BY id", table.nodes,
                [](SummedRows& row, auto& id, StackNode& node) { row.read(id, node.caller, node.site); });
    Checksums{database}.verify(found, Checked::Modules, Checked::Stacks);
    if (!table.isSound())
        throwDamaged("its call stacks refer to things that it does not hold");
}

std::size_t countStacks(Database& database)
{
    if (database.valueOf<int>("PRAGMA user_version") < FirstFormatWithStacks)
        return 0;
    // A table that has lost its rows must still be read, and fail its checksum.
    return std::max<std::size_t>(database.valueOf<std::size_t>("SELECT max(id) + 1 FROM stacks"),
                                 database.valueOf<std::size_t>("SELECT max(id) + 1 FROM sites") > 0 ? 1 : 0);
}

} // namespace dwell
