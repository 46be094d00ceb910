#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <exception>
#include <string>
#include <string_view>

namespace dwell {

// Thrown where a trace.dat ends too soon, or holds what cannot be.
struct DatDamage : std::exception {};

// A trace.dat, and how its bytes are to be read.
struct DatFile {
    enum class Compression { None, Zlib, Zstd };

    int descriptor = -1;
    std::int64_t size = 0;
    bool isBigEndian = false;
    Compression compression = Compression::None;
    // What has been read or unpacked. Its index can point many streams to the same bytes.
    mutable std::int64_t producedBytes = 0;

    template <typename Word>
    Word wordAt(std::string_view bytes) const
    {
        Word word;
        std::memcpy(&word, &bytes.front(), sizeof word);
        if (isBigEndian == (std::endian::native == std::endian::big))
            return word;
        return Word(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
    }

    // Of 1, 2, 4 or 8 bytes.
    std::uint64_t numberAt(std::string_view bytes, std::size_t width) const
    {
        switch (width) {
        case 1: return std::uint8_t(bytes.front());
        case 2: return wordAt<std::uint16_t>(bytes);
        case 4: return wordAt<std::uint32_t>(bytes);
        default: return wordAt<std::uint64_t>(bytes);
        }
    }
};

// Reads on from a place in the file, or through bytes that were taken from it. Throws DatDamage at their end.
class DatReader {
public:
    DatReader(const DatFile& file, std::uint64_t offset);
    DatReader(const DatFile& file, std::string bytes) : m_file{&file}, m_bytes{std::move(bytes)} {}

    // Views last until the next call.
    std::string_view bytes(std::uint64_t count);
    std::uint64_t number(std::size_t width) { return m_file->numberAt(bytes(width), width); }
    // Up to a null.
    std::string text();
    void skip(std::uint64_t count);
    // Two sizes and the compressed bytes, unpacked. With `isCut`, a block that the file's end cuts gives what
    // can be had of it, and sets that.
    std::string unpackBlock(bool* isCut = nullptr);

    // In the file.
    std::int64_t offset() const { return m_nextOffset - std::int64_t(m_bytes.size() - m_place); }

private:
    const DatFile* m_file;
    std::string m_bytes;
    std::size_t m_place = 0;
    std::int64_t m_nextOffset = m_file->size;
};

} // namespace dwell
