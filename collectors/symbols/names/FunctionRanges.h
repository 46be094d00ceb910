#pragma once

#include "collectors/symbols/elf/ElfFile.h"

namespace dwell {

struct AddressRange {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    bool contains(std::uint64_t address) const { return address >= begin && address < end; }
};

// Of things that are sorted by their `begin`, the last that begins at or before the address, or null.
template <typename Item>
const Item* lastBefore(const std::vector<Item>& items, std::uint64_t address)
{
    const auto next = std::ranges::upper_bound(items, address, {}, &Item::begin);
    return next == items.begin() ? nullptr : &next[-1];
}

template <typename Item>
const Item* findContaining(const std::vector<Item>& items, std::uint64_t address)
{
    const Item* item = lastBefore(items, address);
    return item && item->contains(address) ? item : nullptr;
}

// Where each function lies according to .eh_frame, which survives stripping. In order of address.
std::vector<AddressRange> readFunctionRanges(const ElfFile& file);

} // namespace dwell
