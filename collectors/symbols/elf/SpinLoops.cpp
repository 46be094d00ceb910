#include "collectors/symbols/elf/SpinLoops.h"

#include "collectors/symbols/elf/Instructions.h"

#include <map>

namespace dwell {
namespace {

using Kind = Instruction::Kind;
using Listing = std::map<std::int64_t, Instruction>; // by offset

// In bytes on either side. Decoding x86 from an arbitrary byte falls into step within a few instructions.
constexpr std::uint64_t Reach = 192;
constexpr int LongestLoop = 24; // instructions

bool mayHoldPause(Architecture architecture, std::string_view code)
{
    const auto has = [&](std::string_view bytes) { return code.find(bytes) != std::string_view::npos; };
    return architecture == Architecture::Arm64 ? has("\x20\x03\xd5") || has("\xdf\x3f\x03\xd5")
                                               : has("\xf3\x90");
}

// The fewest instructions that run from the start of one to the next start of another.
std::optional<int> stepsBetween(const Listing& listing, std::int64_t from, std::int64_t to)
{
    std::vector<std::int64_t> reached{from};
    std::size_t done = 0;
    for (int steps = 1; steps <= LongestLoop; ++steps) {
        for (const std::size_t end = reached.size(); done < end; ++done) {
            const std::int64_t offset = reached[done];
            const auto [size, kind, distance] = listing.at(offset);
            for (const auto move : {kind == Kind::Jump ? std::nullopt : std::optional<std::int64_t>{size},
                                    kind == Kind::Call ? std::nullopt : distance}) {
                if (move && offset + *move == to)
                    return steps;
                if (move && listing.contains(offset + *move) &&
                    std::ranges::count(reached, offset + *move) == 0)
                    reached.push_back(offset + *move);
            }
        }
    }
    return std::nullopt;
}

} // namespace

bool isInSpinLoop(const ElfFile& file, std::uint64_t address)
{
    std::uint64_t begin = (address - std::min(address, Reach)) / 4 * 4;
    while (begin < address && file.bytesAt(begin).size() <= address - begin)
        begin += 4;
    const ByteSpan code = partOf(file.bytesAt(begin), 0, 2 * Reach);
    if (begin > address || !mayHoldPause(file.architecture(), asText(code)))
        return false;

    Listing listing;
    std::int64_t own = -1;
    for (std::uint64_t offset = 0;
         const auto each = decodeInstruction(file.architecture(), partOf(code, offset));) {
        listing[std::int64_t(offset)] = *each;
        if (address - (begin + offset) < each->size)
            own = std::int64_t(offset);
        offset += each->size;
    }
    return own >= 0 && std::ranges::any_of(listing, [&](const auto& entry) {
               const auto& [pause, instruction] = entry;
               if (instruction.kind != Kind::Pause && instruction.kind != Kind::Barrier)
                   return false;
               if (instruction.kind == Kind::Pause && (own == pause || own == pause + instruction.size))
                   return true;
               const auto loop = stepsBetween(listing, pause, pause);
               const auto there = own == pause ? 0 : stepsBetween(listing, pause, own);
               const auto back = stepsBetween(listing, own, pause);
               return loop && there && back && *there + *back == *loop;
           });
}

} // namespace dwell
