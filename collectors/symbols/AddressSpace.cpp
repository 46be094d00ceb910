#include "collectors/symbols/AddressSpace.h"

#include "collectors/proc/ProcFiles.h"
#include "collectors/symbols/ProcessImage.h"

namespace dwell {

AddressSpace::Region AddressSpace::regionOf(const Mapping& mapping)
{
    Region region{{mapping.begin, mapping.end}, 0, m_binaries.pin(m_pid, mapping)};
    region.table = region.binary ? region.binary->table() : nullptr;
    if (region.table) {
        // The kernel reports an address in place of the vDSO's offset.
        const std::uint64_t offset = mapping.path == "[vdso]" ? 0 : mapping.offset;
        region.bias =
            mapping.begin - region.table->file().addressOfMapping(offset, mapping.end - mapping.begin);
    }
    return region;
}

void AddressSpace::add(const Mapping& mapping)
{
    if (mapping.begin < mapping.end)
        insert(regionOf(mapping));
}

void AddressSpace::insert(Region region)
{
    const auto first = std::ranges::upper_bound(m_regions, region.begin, {}, &Region::end);
    const auto last = std::ranges::lower_bound(m_regions, region.end, {}, &Region::begin);
    std::vector<Region> pieces;
    if (first != last && first->begin < region.begin)
        pieces.emplace_back(*first).end = region.begin;
    const std::uint64_t end = pieces.emplace_back(std::move(region)).end;
    if (first != last && last[-1].end > end)
        pieces.emplace_back(last[-1]).begin = end;
    m_regions.insert(m_regions.erase(first, last), pieces.begin(), pieces.end());
}

void AddressSpace::replaceAll(std::string_view maps)
{
    const std::vector<Mapping> mappings = parseMappings(maps);
    if (!mappings.empty())
        m_regions.clear();
    for (const Mapping& mapping : mappings)
        add(mapping);
}

bool AddressSpace::lookForMore()
{
    if (monotonicNow() < m_nextLook)
        return false;
    // By now the process may run another program, and then none of what is known is still in its place.
    bool isSameProgram = std::ranges::none_of(m_regions, &Region::table);
    std::vector<Mapping> missing;
    for (Mapping& mapping : parseMappings(readFile(procPath(m_pid, "maps")).value_or(""))) {
        const Region* known = find(mapping.begin);
        if (known && known->binary)
            isSameProgram |= known->begin == mapping.begin && known->end == mapping.end && mapping.inode != 0;
        else if (!known || !find(mapping.end - 1))
            missing.push_back(std::move(mapping));
    }
    const bool hasMore = isSameProgram && !missing.empty();
    if (hasMore)
        std::ranges::for_each(missing, [&](const Mapping& mapping) { add(mapping); });
    m_lookPause = hasMore ? 0 : std::clamp(2 * m_lookPause, 10 * Millisecond, 500 * Millisecond);
    m_nextLook = monotonicNow() + m_lookPause;
    return hasMore;
}

Code* AddressSpace::generatedCode()
{
    return m_generated ? &*m_generated : &m_generated.emplace(m_pid);
}

} // namespace dwell
