#pragma once

#include "collectors/symbols/Binaries.h"
#include "collectors/symbols/GeneratedCode.h"

namespace dwell {

// What one process has mapped where, between two execs.
class AddressSpace {
public:
    struct Region : AddressRange {
        std::uint64_t bias = 0;         // less this, an address is the one in the file
        std::shared_ptr<Binary> binary; // null for generated code
        UnwindTable* table = nullptr;
    };

    AddressSpace(int pid, Binaries& binaries) : m_pid{pid}, m_binaries{binaries} {}

    void add(const Mapping& mapping);
    void inherit(const AddressSpace& parent) { m_regions = parent.m_regions; }
    // Takes the text of /proc/PID/maps, and does nothing if that is empty.
    void replaceAll(std::string_view maps);
    // Fills gaps from /proc, unless it has just looked. Says whether it found any.
    bool lookForMore();

    const Region* find(std::uint64_t address) const { return findContaining(m_regions, address); }
    CodeAddress locate(const Region& region, std::uint64_t address)
    {
        return {region.binary ? region.binary.get() : generatedCode(), address - region.bias};
    }

private:
    Region regionOf(const Mapping& mapping);
    void insert(Region region);
    Code* generatedCode();

    int m_pid;
    Binaries& m_binaries;
    std::vector<Region> m_regions; // in order, and apart
    std::optional<GeneratedCode> m_generated;
    Nanos m_nextLook = 0;
    Nanos m_lookPause = 0;
};

} // namespace dwell
