#pragma once

#include "storage/codec/Bytes.h"

namespace dwell {

// Packs columns of mostly small numbers for an entropy coder that sees bytes. A column is divided by its
// common step and split into byte planes; the few numbers too large for those planes are listed apart.
class ColumnWriter {
public:
    void clear();
    void putNumber(std::uint64_t number) { dwell::putNumber(m_header, number); }
    // Overwrites the numbers.
    void putColumn(std::span<std::uint64_t> numbers);
    void putText(std::string_view text) { m_planes.insert(m_planes.end(), text.begin(), text.end()); }

    Blob compressed();

private:
    Blob m_header;
    Blob m_planes;
    Blob m_joined;
    std::vector<std::size_t> m_cuts; // in m_planes
};

// Reads what a ColumnWriter wrote, in the same order. It borrows this thread's decompression buffer.
class ColumnReader {
public:
    explicit ColumnReader(ByteView compressed);

    ByteReader& header() { return m_header; }
    void readColumn(std::span<std::uint64_t> numbers);
    std::string_view readText(std::uint64_t size);

private:
    ByteReader m_planes;
    ByteReader m_header;
};

} // namespace dwell
