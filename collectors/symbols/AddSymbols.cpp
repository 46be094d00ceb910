#include "collectors/symbols/AddSymbols.h"

#include "collectors/symbols/GeneratedCode.h"
#include "collectors/symbols/names/Debuginfod.h"
#include "collectors/symbols/names/ModuleSymbols.h"
#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/model/FunctionNames.h"

#include <fmt/core.h>

#include <filesystem>

namespace dwell {
namespace {

namespace fs = std::filesystem;

// The files that the user has offered.
class Offer {
public:
    Offer(const SymbolSearch& search, const std::stop_token& stop) : m_stop{stop}
    {
        for (const std::string& path : search.paths) {
            if (::access(path.c_str(), R_OK) != 0)
                throw Error{fmt::format("cannot read '{}': {}", path, describeErrno(errno)),
                            "name a debug file, or a folder that holds some"};
            fs::is_directory(path) ? addFolder(path) : addFile(path);
        }
    }

    // By build id, or for a map of generated code by its name.
    std::vector<std::string> find(const std::string& key) const
    {
        const auto found = m_paths.find(key);
        return found != m_paths.end() ? found->second : std::vector<std::string>{};
    }

private:
    void addFile(const std::string& path)
    {
        if (const std::string name{fileNameOf(path)}; name.starts_with("perf-") && name.ends_with(".map"))
            m_paths[name].push_back(path);
        else if (const auto file = ElfFile::open(openRegularFile(path)))
            m_paths[file->buildId()].push_back(path);
    }

    // Links to folders are not followed, and neither are the kernel's own, as in a mounted root.
    void addFolder(const fs::path& folder)
    {
        std::error_code error;
        for (fs::directory_iterator entry{folder, error}; !error && entry != end(entry);
             entry.increment(error)) {
            throwIfStopped(m_stop);
            std::error_code ignored;
            if (!entry->is_directory(ignored))
                addFile(entry->path());
            else if (!entry->is_symlink(ignored) && fs::space(*entry, ignored).capacity != 0)
                addFolder(entry->path());
        }
    }

    const std::stop_token& m_stop;
    std::map<std::string, std::vector<std::string>> m_paths;
};

class SymbolAdder {
public:
    SymbolAdder(StackTable& table, const SymbolSearch& search, const std::stop_token& stop);
    SymbolReport run();

private:
    void improveProgram(ModuleId id, const std::vector<Site*>& sites);
    void improveGeneratedCode(ModuleId id, const std::vector<Site*>& sites);
    std::unique_ptr<ElfFile> findBinary(const Module& module) const;
    void noteWhatLacks(const Module& module, const std::vector<Site*>& sites);
    Description descriptionOf(const Site& site) const;
    bool hasName(const Site* site) const;

    StackTable& m_table;
    const std::stop_token& m_stop;
    std::optional<Debuginfod> m_servers;
    Offer m_offer;
    std::unordered_map<const Site*, Description> m_better;
    SymbolReport m_report;
};

SymbolAdder::SymbolAdder(StackTable& table, const SymbolSearch& search, const std::stop_token& stop)
    : m_table{table},
      m_stop{stop},
      m_servers{search.asksDebuginfod ? std::optional<Debuginfod>{std::in_place, stop} : std::nullopt},
      m_offer{search, stop}
{
}

SymbolReport SymbolAdder::run()
{
    std::vector<std::vector<Site*>> sitesByModule(m_table.modules.size());
    for (Site& site : m_table.sites)
        sitesByModule[indexOf(site.module)].push_back(&site);
    StackBuilder builder;
    for (std::size_t index = 1; index < m_table.modules.size(); ++index) {
        builder.module({.path = std::to_string(index)}); // only to take its id
        const Module& module = m_table.modules[index];
        const std::vector<Site*>& sites = sitesByModule[index];
        const bool hasAddresses =
            std::ranges::any_of(sites, [](const Site* site) { return site->address.has_value(); });
        if (hasAddresses && module.kind == ModuleKind::Program)
            improveProgram(ModuleId(index), sites);
        else if (hasAddresses && module.kind == ModuleKind::Jit)
            improveGeneratedCode(ModuleId(index), sites);
        noteWhatLacks(module, sites);
    }
    if (m_table.modules.size() == 1)
        m_report.notes.emplace_back("This session has no call stacks with modules.");
    if (m_servers && !m_servers->problem().empty())
        m_report.notes.push_back("A debuginfod server failed: " + m_servers->problem() + ".");

    for (Site& site : m_table.sites) {
        throwIfStopped(m_stop);
        const auto better = m_better.find(&site);
        site.frames =
            (better != m_better.end() ? better->second : descriptionOf(site)).intern(site.module, builder);
    }
    StackTable names = builder.takeAdditions();
    m_table.files = std::move(names.files);
    m_table.functions = std::move(names.functions);
    return std::move(m_report);
}

// One that still has its code, for the names of its stubs and the bounds of its functions.
std::unique_ptr<ElfFile> SymbolAdder::findBinary(const Module& module) const
{
    std::vector<std::string> paths = m_offer.find(module.buildId);
    paths.push_back(module.path);
    for (const std::string& path : paths) {
        auto file = ElfFile::open(openRegularFile(path));
        if (file && file->buildId() == module.buildId && file->find(".text"))
            return file;
    }
    return nullptr;
}

void SymbolAdder::improveProgram(ModuleId id, const std::vector<Site*>& sites)
{
    Module& module = m_table.modules[indexOf(id)];
    const bool isHex = module.buildId.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (module.symbols == SymbolDetail::Lines || module.buildId.empty() || !isHex)
        return;
    const auto further = [&](const std::string& buildId) {
        std::vector<std::string> paths = m_offer.find(buildId);
        const bool hasLines = std::ranges::any_of(paths, [](const std::string& path) {
            const auto file = ElfFile::open(openRegularFile(path));
            return file && file->detail() == SymbolDetail::Lines;
        });
        if (const auto fetched = m_servers && !hasLines ? m_servers->fetch(buildId) : std::nullopt)
            paths.push_back(*fetched);
        return paths;
    };
    ModuleSymbols symbols{
        findBinary(module), module.buildId, {.modulePath = module.path, .further = further}};
    if (symbols.detail() <= module.symbols)
        return;

    module.symbols = symbols.detail();
    for (const Site* site : sites) {
        throwIfStopped(m_stop);
        if (Description found = site->address ? symbols.describe(*site->address) : Description{{}, false};
            found.hasName)
            m_better[site] = std::move(found);
    }
    m_report.improved.push_back(fmt::format("{}: names{} from {}", fileNameOf(module.path),
                                            module.symbols == SymbolDetail::Lines ? " and source lines" : "",
                                            symbols.source()));
}

// Nothing ties a map to its process but its name, so it is taken only from where the user says.
void SymbolAdder::improveGeneratedCode(ModuleId id, const std::vector<Site*>& sites)
{
    Module& module = m_table.modules[indexOf(id)];
    const std::vector<std::string> paths = m_offer.find(std::string{fileNameOf(module.path)});
    if (paths.empty())
        return;
    JitMap map;
    map.readMore(openRegularFile(paths.front()));
    const std::size_t countBefore = m_better.size();
    for (const Site* site : sites) {
        if (const auto* entry = site->address && !hasName(site) ? map.find(*site->address) : nullptr)
            m_better[site] = {{{entry->name}}};
    }
    if (m_better.size() > countBefore) {
        module.symbols = SymbolDetail::Names;
        m_report.improved.push_back("generated code: names from " + paths.front());
    }
}

void SymbolAdder::noteWhatLacks(const Module& module, const std::vector<Site*>& sites)
{
    if (sites.empty() || !wantsDebugFile(module))
        return;
    const bool hasNames = std::ranges::all_of(sites, [&](const Site* site) { return hasName(site); });
    if (module.kind == ModuleKind::Jit) {
        if (!hasNames)
            m_report.lacking.push_back(fmt::format("generated code: names (not in {})", module.path));
        return;
    }
    const std::string need = !sites.front()->address  ? "its addresses were not recorded"
                             : module.buildId.empty() ? "it has no build id to find them by"
                                                      : "build id " + module.buildId;
    m_report.lacking.push_back(
        fmt::format("{}: {} ({})", module.path, hasNames ? "source lines" : "names and source lines", need));
}

Description SymbolAdder::descriptionOf(const Site& site) const
{
    Description description{.hasName = hasName(&site)};
    for (const Frame& frame : site.frames)
        description.frames.push_back({m_table[frame.function].name, m_table[frame.file], frame.line});
    return description;
}

bool SymbolAdder::hasName(const Site* site) const
{
    return m_table[site->frames.front().function].hasName || m_better.contains(site);
}

} // namespace

std::string SymbolReport::text(std::size_t mostListed) const
{
    std::string all;
    const auto list = [&](const char* title, const std::vector<std::string>& lines) {
        all += title;
        for (const std::string& line : std::span{lines}.first(std::min(lines.size(), mostListed)))
            all += "  " + toPrintable(line) + "\n";
        if (lines.size() > mostListed)
            all += fmt::format("  and {} more\n", lines.size() - mostListed);
    };
    list(improved.empty() ? "No symbols were added.\n" : "Added:\n", improved);
    list(lacking.empty() ? "" : "Still missing:\n", lacking);
    for (const std::string& note : notes)
        all += note + "\n";
    return all;
}

SymbolReport addSymbols(StackTable& table, const SymbolSearch& search, const std::stop_token& stop)
{
    return SymbolAdder{table, search, stop}.run();
}

} // namespace dwell
