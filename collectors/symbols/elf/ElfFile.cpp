#include "collectors/symbols/elf/ElfFile.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

namespace dwell {
namespace {

std::optional<Architecture> architectureOf(const GElf_Ehdr& header)
{
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        return std::nullopt;
    switch (header.e_machine) {
    case EM_X86_64: return Architecture::X86_64;
    case EM_AARCH64: return Architecture::Arm64;
    case EM_386: return Architecture::X86;
    case EM_ARM: return Architecture::Arm;
    default: return std::nullopt;
    }
}

template <typename Entry>
std::optional<ElfFile::Symbol> readSymbol(ByteSpan table, std::size_t index)
{
    const auto entry = fieldIfAt<Entry>(table, index * sizeof(Entry));
    if (!entry)
        return std::nullopt;
    return ElfFile::Symbol{.address = entry->st_value,
                           .size = entry->st_size,
                           .nameOffset = entry->st_name,
                           .section = entry->st_shndx,
                           .type = std::uint8_t(ELF64_ST_TYPE(entry->st_info)),
                           .isLocal = ELF64_ST_BIND(entry->st_info) == STB_LOCAL};
}

template <typename Entry>
std::vector<Elf64_Dyn> readDynamic(ByteSpan table)
{
    std::vector<Elf64_Dyn> entries;
    for (std::optional<Entry> entry;
         (entry = fieldIfAt<Entry>(table, entries.size() * sizeof(Entry))) && entry->d_tag != DT_NULL;)
        entries.push_back({entry->d_tag, {entry->d_un.d_val}});
    return entries;
}

} // namespace

std::string toHex(std::string_view bytes)
{
    constexpr std::string_view Digits = "0123456789abcdef";
    std::string text;
    for (const unsigned char byte : bytes)
        text += {Digits[byte >> 4], Digits[byte & 15]};
    return text;
}

std::unique_ptr<ElfFile> ElfFile::open(const FileDescriptor& file)
{
    std::string magic(SELFMAG, '\0');
    if (!file || ::pread(file.get(), magic.data(), SELFMAG, 0) != SELFMAG || magic != ELFMAG)
        return nullptr;
    auto opened = parse(MappedFile::map(file));
    if (opened)
        opened->m_path = pathOf(file);
    return opened;
}

std::unique_ptr<ElfFile> ElfFile::copy(ByteSpan bytes)
{
    return parse(MappedFile::copy(bytes));
}

std::unique_ptr<ElfFile> ElfFile::parse(std::unique_ptr<MappedFile> file)
{
    if (!file)
        return nullptr;
    auto parsed = std::make_unique<ElfFile>(std::move(file));
    if (!parsed->readHeaders())
        return nullptr;
    parsed->readSections();
    if (parsed->m_sections.empty())
        parsed->inferSections();
    return parsed;
}

ElfFile::~ElfFile()
{
    dwarf_end(m_dwarf);
    elf_end(m_elf);
}

bool ElfFile::readHeaders()
{
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    m_elf = elf_memory(reinterpret_cast<char*>(m_file->bytes().data()), bytes().size());
    if (gelf_getehdr(m_elf, &m_header) == nullptr || !architectureOf(m_header))
        return false;
    m_architecture = *architectureOf(m_header);
    GElf_Phdr header;
    for (int index = 0; index < m_header.e_phnum && gelf_getphdr(m_elf, index, &header) != nullptr; ++index)
        m_segments.push_back(header);
    const void* id = nullptr;
    if (const ssize_t size = dwelf_elf_gnu_build_id(m_elf, &id); size > 0)
        m_buildId = toHex({static_cast<const char*>(id), std::size_t(size)});
    return true;
}

void ElfFile::readSections()
{
    std::size_t namesIndex = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(m_elf, &namesIndex) != 0 ||
        gelf_getshdr(elf_getscn(m_elf, namesIndex), &header) == nullptr)
        return;
    constexpr std::size_t LongestName = 64;
    const ByteSpan names = partOf(bytes(), header.sh_offset, header.sh_size);
    for (Elf_Scn* section = elf_nextscn(m_elf, nullptr); gelf_getshdr(section, &header) != nullptr;
         section = elf_nextscn(m_elf, section))
        m_sections.push_back(
            {.name = std::string{stringAt(partOf(names, header.sh_name, LongestName), 0)},
             .address = header.sh_addr,
             .size = header.sh_size,
             .bytes = partOf(bytes(), header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size),
             .entrySize = header.sh_entsize,
             .isCode = (header.sh_flags & SHF_EXECINSTR) != 0});
}

void ElfFile::inferSections()
{
    const auto add = [&](const char* name, std::uint64_t address, std::uint64_t size) {
        const ByteSpan content = partOf(bytesAt(address), 0, size);
        m_sections.push_back({name, address, content.size(), content});
    };
    // Every linker writes this pointer as four bytes that count from themselves.
    if (const Elf64_Phdr* index = segment(PT_GNU_EH_FRAME)) {
        if (const auto distance = fieldIfAt<std::int32_t>(bytesAt(index->p_vaddr), 4))
            add(".eh_frame", index->p_vaddr + 4 + std::uint64_t(*distance), UINT64_MAX);
    }
    // Nothing gives the size of these tables, but each ends where another begins.
    const std::vector<Elf64_Dyn> entries = dynamicEntries();
    for (const Elf64_Dyn& table : entries) {
        if (table.d_tag != DT_SYMTAB && table.d_tag != DT_STRTAB)
            continue;
        std::uint64_t end = UINT64_MAX;
        for (const Elf64_Dyn& other : entries) {
            const auto tag = other.d_tag;
            if ((tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_VERSYM) &&
                other.d_un.d_ptr > table.d_un.d_ptr)
                end = std::min(end, other.d_un.d_ptr);
        }
        add(table.d_tag == DT_SYMTAB ? ".dynsym" : ".dynstr", table.d_un.d_ptr, end - table.d_un.d_ptr);
    }
}

const Elf64_Phdr* ElfFile::segment(std::uint32_t type) const
{
    const auto found = std::ranges::find(m_segments, type, &Elf64_Phdr::p_type);
    return found != m_segments.end() ? &*found : nullptr;
}

std::vector<Elf64_Dyn> ElfFile::dynamicEntries() const
{
    const Elf64_Phdr* dynamic = segment(PT_DYNAMIC);
    const ByteSpan table = dynamic ? partOf(bytes(), dynamic->p_offset, dynamic->p_filesz) : ByteSpan{};
    return m_header.e_ident[EI_CLASS] == ELFCLASS64 ? readDynamic<Elf64_Dyn>(table)
                                                    : readDynamic<Elf32_Dyn>(table);
}

SymbolDetail ElfFile::detail() const
{
    if (find(".debug_info") || find(".zdebug_info"))
        return SymbolDetail::Lines;
    if (find(".symtab") || find(".gnu_debugdata"))
        return SymbolDetail::Names;
    return find(".dynsym") ? SymbolDetail::Exported : SymbolDetail::None;
}

std::optional<std::uint64_t> ElfFile::entry() const
{
    // Old linkers gave libraries an entry too. The loader is the one that needs no other.
    const bool isLibrary = segment(PT_INTERP) == nullptr &&
                           std::ranges::count(dynamicEntries(), DT_NEEDED, &Elf64_Dyn::d_tag) > 0;
    return isLibrary || m_header.e_entry == 0 ? std::nullopt : std::optional{m_header.e_entry};
}

std::uint64_t ElfFile::addressOfMapping(std::uint64_t offset, std::uint64_t size) const
{
    for (const Elf64_Phdr& each : m_segments) {
        if (each.p_type == PT_LOAD && (each.p_flags & PF_X) != 0 && offset < each.p_offset + each.p_filesz &&
            each.p_offset < offset + size)
            return each.p_vaddr - each.p_offset + offset;
    }
    return offset;
}

ByteSpan ElfFile::bytesAt(std::uint64_t address) const
{
    for (const Elf64_Phdr& each : m_segments) {
        if (each.p_type == PT_LOAD && address - each.p_vaddr < each.p_filesz)
            return partOf(partOf(bytes(), each.p_offset, each.p_filesz), address - each.p_vaddr);
    }
    return {};
}

const ElfFile::Section* ElfFile::find(std::string_view name) const
{
    const auto found = std::ranges::find(m_sections, name, &Section::name);
    return found != m_sections.end() && !found->bytes.empty() ? &*found : nullptr;
}

ByteSpan ElfFile::contentOf(std::string_view name) const
{
    const Section* section = find(name);
    return section ? section->bytes : ByteSpan{};
}

const ElfFile::Section* ElfFile::codeSectionAt(std::uint64_t address) const
{
    const auto found = std::ranges::find_if(
        m_sections, [&](const Section& each) { return each.isCode && address - each.address < each.size; });
    return found != m_sections.end() ? &*found : nullptr;
}

std::optional<ElfFile::Symbol> ElfFile::symbolAt(ByteSpan table, std::size_t index) const
{
    return m_header.e_ident[EI_CLASS] == ELFCLASS64 ? readSymbol<Elf64_Sym>(table, index)
                                                    : readSymbol<Elf32_Sym>(table, index);
}

Dwarf* ElfFile::openDwarf(std::initializer_list<std::string_view> wanted)
{
    for (std::size_t index = 0; index < m_sections.size(); ++index) {
        const std::string& name = m_sections[index].name;
        Elf_Scn* section = elf_getscn(m_elf, index + 1);
        GElf_Shdr header;
        if (name.find("debug") == std::string::npos || gelf_getshdr(section, &header) == nullptr ||
            std::ranges::any_of(wanted, [&](std::string_view ending) { return name.ends_with(ending); }))
            continue;
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
    m_dwarf = dwarf_begin_elf(m_elf, DWARF_C_READ, nullptr);
    return m_dwarf;
}

} // namespace dwell
