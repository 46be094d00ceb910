#pragma once

#include "storage/codec/Bytes.h"

#include <numeric>

namespace dwell {

// Divides by multiplying with the inverse modulo 2^64. The quotient is at most largest() exactly when the
// number is a multiple of the divisor.
class ExactDivider {
public:
    explicit ExactDivider(std::uint64_t divisor);

    std::uint64_t quotient(std::uint64_t number) const { return std::rotr(number * m_inverse, m_shift); }
    std::uint64_t largest() const { return m_largest; }

private:
    int m_shift;
    std::uint64_t m_inverse;
    std::uint64_t m_largest;
};

// Packs columns of mostly small numbers for an entropy coder that sees bytes. A column is divided by its
// common step and split into byte planes, or packed two to a byte; the few numbers too large for that are
// listed apart.
class ColumnWriter {
public:
    void clear();
    void putNumber(std::uint64_t number) { dwell::putNumber(m_header, number); }
    // numberAt(index) is called more than once for an index.
    template <typename NumberAt>
    void putColumn(std::size_t count, NumberAt numberAt)
    {
        std::size_t first = 0;
        while (first < count && numberAt(first) == 0)
            ++first;
        Layout layout{first < count ? std::uint64_t{numberAt(first)} : 0, m_planes.size(), count};
        while (layout.step != 0 && !tryLayout(layout, numberAt)) {
        }
        finishColumn(layout);
    }
    void putText(std::string_view text) { m_planes.insert(m_planes.end(), text.begin(), text.end()); }

    Blob compressed();

private:
    struct Layout {
        std::uint64_t step;
        std::size_t start; // in m_planes
        std::size_t count;
        std::size_t bits = 4; // or a multiple of 8
    };

    // Starts from the most hopeful layout and, on the first number that disproves it, loosens it and fails.
    // That nearly always happens within a few numbers, so a column takes little more than one pass.
    template <typename NumberAt>
    bool tryLayout(Layout& layout, NumberAt numberAt)
    {
        const auto [step, start, count, bits] = layout;
        const std::size_t planeCount = (bits + 7) / 8;
        const ExactDivider divider{step};
        const std::uint64_t limit = std::min(divider.largest(), ~std::uint64_t{0} >> (64 - bits));
        m_outliers.clear();
        m_planes.resize(start + planeCount * count);
        std::uint8_t* planes = m_planes.data() + start;
        for (std::size_t index = 0; index < count; ++index) {
            const std::uint64_t quotient = divider.quotient(numberAt(index));
            if (quotient > limit && !addOutlier(layout, index, numberAt(index))) [[unlikely]]
                return false;
            planes[index] = std::uint8_t(quotient);
            for (std::size_t plane = 1; plane < planeCount; ++plane) [[unlikely]]
                planes[plane * count + index] = std::uint8_t(quotient >> (8 * plane));
        }
        return true;
    }
    bool addOutlier(Layout& layout, std::size_t index, std::uint64_t number);
    void finishColumn(const Layout& layout);

    std::vector<std::pair<std::size_t, std::uint64_t>> m_outliers; // index, and the bits above the planes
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
