#pragma once

#include "collectors/symbols/elf/MappedFile.h"
#include "collectors/symbols/elf/Registers.h"
#include "core/model/Stacks.h"

#include <elf.h>

struct Elf;
struct Dwarf;

namespace dwell {

std::string toHex(std::string_view bytes);

// A program, a library or a debug file, of any of our architectures. It is for one thread at a time.
// Addresses are those in the file.
class ElfFile {
public:
    struct Section {
        std::string name;
        std::uint64_t address = 0;
        std::uint64_t size = 0;
        ByteSpan bytes; // empty for the code of a debug file
        std::uint64_t entrySize = 0;
        bool isCode = false;
    };

    struct Symbol {
        std::uint64_t address;
        std::uint64_t size;
        std::uint32_t nameOffset;
        std::uint16_t section;
        std::uint8_t type;
        bool isLocal;
    };

    // Both return null for anything else.
    static std::unique_ptr<ElfFile> open(const FileDescriptor& file);
    static std::unique_ptr<ElfFile> copy(ByteSpan bytes);

    explicit ElfFile(std::unique_ptr<MappedFile> file) : m_file{std::move(file)} {}
    ElfFile(const ElfFile&) = delete;
    ~ElfFile();

    Elf* elf() const { return m_elf; }
    ByteSpan bytes() const { return m_file->bytes(); }
    const std::string& path() const { return m_path; }
    Architecture architecture() const { return m_architecture; }
    const std::string& buildId() const { return m_buildId; } // in hexadecimal
    bool hasChanged() const { return m_file->hasChanged(); }
    SymbolDetail detail() const;

    // Where a process starts, if this is a program or the dynamic loader.
    std::optional<std::uint64_t> entry() const;
    // The address that goes with the start of an executable mapping of this part of the file.
    std::uint64_t addressOfMapping(std::uint64_t offset, std::uint64_t size) const;
    // Up to the end of the segment.
    ByteSpan bytesAt(std::uint64_t address) const;

    // One without content is not found. A file without section headers still has .dynsym, .dynstr and
    // .eh_frame.
    const Section* find(std::string_view name) const;
    ByteSpan contentOf(std::string_view name) const;
    const Section* codeSectionAt(std::uint64_t address) const;
    std::optional<Symbol> symbolAt(ByteSpan table, std::size_t index) const;

    // libdw inflates every debug section that it sees, and opens the files that some name, so it is shown
    // only those with these endings, like "_frame". Call it once. May return null.
    Dwarf* openDwarf(std::initializer_list<std::string_view> wanted);

private:
    static std::unique_ptr<ElfFile> parse(std::unique_ptr<MappedFile> file);
    bool readHeaders();
    void readSections();
    void inferSections();
    const Elf64_Phdr* segment(std::uint32_t type) const;
    std::vector<Elf64_Dyn> dynamicEntries() const;

    std::unique_ptr<MappedFile> m_file;
    Elf* m_elf = nullptr;
    Dwarf* m_dwarf = nullptr;
    std::string m_path;
    Elf64_Ehdr m_header{};
    Architecture m_architecture{};
    std::string m_buildId;
    std::vector<Elf64_Phdr> m_segments;
    std::vector<Section> m_sections; // in the file's order
};

} // namespace dwell
