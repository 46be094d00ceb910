#include "collectors/import/kernel/DatBytes.h"

#include "collectors/import/Expansion.h"
#include "collectors/import/TemporaryFile.h"

#include <algorithm>
#include <memory>

#include <zlib.h>
#include <zstd.h>

namespace dwell {
namespace {

constexpr std::uint64_t LargestPiece = std::uint64_t{256} << 20;
constexpr std::int64_t ReadAhead = 16 << 10;

// A size is given room before it is proven, so a large one must be within what zlib could make of the bytes.
bool isBelievable(std::uint64_t size, std::uint64_t packedSize)
{
    constexpr std::uint64_t AlwaysBelieved = std::uint64_t{16} << 20;
    constexpr std::uint64_t BestRatio = 1032;
    return size <= std::clamp(packedSize * BestRatio, AlwaysBelieved, LargestPiece);
}

// Both return how many bytes they wrote before the end or an error.
std::size_t unpackZstd(std::string_view packed, std::string& bytes)
{
    static thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(),
                                                                                           ZSTD_freeDCtx};
    ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    ZSTD_outBuffer output{bytes.data(), bytes.size(), 0};
    ZSTD_decompressStream(context.get(), &output, &input);
    return output.pos;
}

std::size_t unpackZlib(std::string_view packed, std::string& bytes)
{
    uLongf size = bytes.size();
    const int result = ::uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                    reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    return result == Z_OK || size < bytes.size() ? size : 0;
}

} // namespace

DatReader::DatReader(const DatFile& file, std::uint64_t offset)
    : m_file{&file}, m_nextOffset{std::int64_t(std::min(offset, std::uint64_t(file.size)))}
{
}

std::string_view DatReader::bytes(std::uint64_t count)
{
    if (const std::size_t held = m_bytes.size() - m_place; count > held) {
        const std::int64_t left = m_file->size - m_nextOffset;
        if (count > LargestPiece || std::int64_t(count - held) > left)
            throw DatDamage{};
        const auto more = std::size_t(std::min(std::max(std::int64_t(count - held), ReadAhead), left));
        checkExpansion(m_file->size, m_file->producedBytes += std::int64_t(more));
        m_bytes.erase(0, std::exchange(m_place, 0));
        m_bytes.resize(held + more);
        if (readAt(m_file->descriptor, m_nextOffset, m_bytes.data() + held, more) != more)
            throw DatDamage{};
        m_nextOffset += std::int64_t(more);
    }
    m_place += count;
    return std::string_view{m_bytes}.substr(m_place - count, count);
}

std::string DatReader::text()
{
    constexpr std::size_t Longest = 4096;
    std::string text;
    for (char letter = 0; (letter = bytes(1)[0]) != '\0'; text += letter) {
        if (text.size() == Longest)
            throw DatDamage{};
    }
    return text;
}

void DatReader::skip(std::uint64_t count)
{
    if (count <= m_bytes.size() - m_place)
        m_place += count;
    else if (m_nextOffset < m_file->size && count <= std::uint64_t(m_file->size - offset()))
        *this = {*m_file, std::uint64_t(offset()) + count};
    else
        throw DatDamage{};
}

std::string DatReader::unpackBlock(bool* isCut)
{
    std::uint64_t packedSize = number(4);
    const std::uint64_t size = number(4);
    const auto left = std::uint64_t(m_file->size - offset());
    const bool mayBeShort = isCut != nullptr && packedSize > left;
    if (mayBeShort) {
        *isCut = true;
        packedSize = left;
    }
    const std::string_view packed = bytes(packedSize);
    if (!isBelievable(size, packedSize))
        throw DatDamage{};
    checkExpansion(m_file->size, m_file->producedBytes += std::int64_t(size));
    std::string unpacked(size, '\0');
    unpacked.resize(m_file->compression == DatFile::Compression::Zstd ? unpackZstd(packed, unpacked)
                                                                      : unpackZlib(packed, unpacked));
    if (unpacked.size() != size && !mayBeShort)
        throw DatDamage{};
    return unpacked;
}

} // namespace dwell
