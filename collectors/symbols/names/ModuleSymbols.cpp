#include "collectors/symbols/names/ModuleSymbols.h"

#include "collectors/symbols/elf/SpinLoops.h"
#include "collectors/symbols/names/FunctionNames.h"
#include "collectors/symbols/names/LinkageStubs.h"

#include <fmt/core.h>

namespace dwell {

std::vector<Frame> Description::intern(ModuleId module, StackBuilder& builder) const
{
    std::vector<Frame> interned;
    interned.reserve(frames.size());
    for (const SourceFrame& frame : frames)
        interned.push_back({builder.function(module, frame.function, hasName || !interned.empty()),
                            builder.file(frame.file), frame.line});
    return interned;
}

ModuleSymbols::ModuleSymbols(std::unique_ptr<ElfFile> binary, const std::string& buildId,
                             const DebugFiles& debugFiles)
    : m_name{fileNameOf(debugFiles.modulePath)}, m_binary{std::move(binary)}
{
    dropChangedFiles();
    const SymbolDetail own = m_binary ? m_binary->detail() : SymbolDetail::None;
    if (own != SymbolDetail::Lines)
        m_debugFile = debugFiles.find(buildId, m_binary.get());
    if (m_debugFile && m_debugFile->detail() <= own)
        m_debugFile.reset();
    if (files().empty())
        return;

    const ElfFile& best = *files().front();
    m_detail = best.detail();
    m_source = best.path();
    if (m_detail == SymbolDetail::Lines && best.find(".gnu_debugaltlink")) {
        m_sharedFile = debugFiles.findShared(best);
        if (!m_sharedFile)
            m_detail = SymbolDetail::Names;
    }
}

// The one that tells most comes first.
std::vector<const ElfFile*> ModuleSymbols::files() const
{
    std::vector<const ElfFile*> open{m_debugFile.get(), m_binary.get()};
    std::erase(open, nullptr);
    return open;
}

void ModuleSymbols::dropChangedFiles()
{
    for (std::unique_ptr<ElfFile>* file : {&m_binary, &m_debugFile, &m_sharedFile}) {
        if (*file && (*file)->hasChanged()) {
            m_symbols.reset();
            m_lines.reset();
            m_detail = SymbolDetail::None;
            file->reset();
        }
    }
}

const AddressRange* ModuleSymbols::functionAround(std::uint64_t address)
{
    if (!m_ranges && m_binary)
        m_ranges = readFunctionRanges(*m_binary);
    return m_ranges ? findContaining(*m_ranges, address) : nullptr;
}

Description ModuleSymbols::describe(std::uint64_t address)
{
    dropChangedFiles();
    if (!m_symbols)
        m_symbols.emplace(files());
    if (const auto target = m_binary ? targetOfStub(*m_binary, *m_symbols, address) : ""; !target.empty())
        return {{{functionNameOf(target) + "@plt"}}};

    if (!m_lines && m_detail == SymbolDetail::Lines)
        m_lines.emplace(m_debugFile ? *m_debugFile : *m_binary, m_sharedFile.get());
    Description description{m_lines ? m_lines->framesAt(address) : std::vector<SourceFrame>{}};
    description.frames.resize(std::max<std::size_t>(description.frames.size(), 1));

    // Symbols go before DWARF, which knows malloc only as __libc_malloc.
    std::string& name = description.frames.front().function;
    if (const std::string_view symbol = m_symbols->symbolAt(address); !symbol.empty())
        name = functionNameOf(symbol);
    if (name.empty()) {
        const AddressRange* function = functionAround(address);
        name = functionNameOf(m_symbols->labelBefore(address, function));
        description.hasName = !name.empty();
        if (name.empty())
            name = fmt::format("{}+{:#x}", m_name, function ? function->begin : address);
    }
    return description;
}

bool ModuleSymbols::isSpinning(std::uint64_t address) const
{
    return m_binary && isInSpinLoop(*m_binary, address);
}

} // namespace dwell
