#include "collectors/import/tracks/NamedFrames.h"

#include "collectors/symbols/elf/Fields.h"
#include "collectors/symbols/names/FunctionNames.h"

namespace dwell {
namespace {

ModuleKind kindOf(std::string_view path, std::string_view name)
{
    if (name.starts_with("[kernel") || name.starts_with("vmlinux") || path == "/kernel" ||
        name.ends_with(".ko") || name.find(".ko.") != std::string_view::npos)
        return ModuleKind::Kernel;
    const bool isJit = name == "[jit]" || name.starts_with("jitted-") ||
                       (name.starts_with("perf-") && name.ends_with(".map"));
    return isJit ? ModuleKind::Jit : ModuleKind::Program;
}

// Any other name stays as the other tool showed it.
std::string readable(std::string_view name)
{
    return name.starts_with("_Z") || name.starts_with("_R") ? functionNameOf(name) : std::string{name};
}

} // namespace

SiteId NamedFrames::siteOf(std::string_view module, std::span<const NamedFrame> frames)
{
    m_key = module;
    for (const NamedFrame& frame : frames) {
        (m_key += '\0') += frame.function;
        if (!frame.file.empty())
            ((m_key += '\1') += frame.file) += std::to_string(-frame.line);
    }
    const auto [entry, isNew] = m_sites.try_emplace(m_key);
    if (isNew) {
        Site site = describe(module == "[unknown]" ? "" : module.substr(0, LongestName), frames);
        const bool isBare = site.frames.size() == 1 && site.frames.front().file == FileId::None;
        entry->second = isBare ? m_stacks.siteOf(site.module, site.frames.front().function)
                               : m_stacks.addSite(std::move(site));
    }
    return entry->second;
}

Site NamedFrames::describe(std::string_view module, std::span<const NamedFrame> frames)
{
    const std::string moduleName{fileNameOf(module)};
    Site site;
    // The other tool has found what names there are to find.
    if (!module.empty())
        site.module =
            m_stacks.module({std::string{module}, {}, kindOf(module, moduleName), SymbolDetail::Names});
    for (const NamedFrame& frame : frames) {
        FunctionId function = FunctionId::Unknown;
        if (!frame.function.empty() && frame.function != "[unknown]")
            function = m_stacks.function(site.module, readable(frame.function.substr(0, LongestName)));
        else if (!module.empty())
            function = m_stacks.function(
                site.module, moduleName.starts_with('[') ? moduleName : '[' + moduleName + ']', false);
        site.frames.push_back({function, m_stacks.file(frame.file.substr(0, LongestName)), frame.line});
    }
    return site;
}

} // namespace dwell
