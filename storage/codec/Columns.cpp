#include "storage/codec/Columns.h"

#include "storage/codec/Compression.h"

#include <algorithm>

namespace dwell {
namespace {

// Below this, a plane does not pay for a code table of its own.
constexpr std::size_t SmallestBlock = 256;

} // namespace

ExactDivider::ExactDivider(std::uint64_t divisor)
    : m_shift{std::countr_zero(divisor)},
      m_inverse{divisor >> m_shift},
      m_largest{~std::uint64_t{0} / divisor}
{
    // Newton's method doubles the correct bits, from three.
    for (int round = 0; round < 5; ++round)
        m_inverse *= 2 - (divisor >> m_shift) * m_inverse;
}

void ColumnWriter::clear()
{
    m_header.clear();
    m_planes.clear();
    m_cuts.clear();
}

bool ColumnWriter::addOutlier(Layout& layout, std::size_t index, std::uint64_t number)
{
    if (number % layout.step != 0) {
        layout.step = std::gcd(layout.step, number);
        return false;
    }
    if (m_outliers.size() > std::min(index + 64, layout.count) / 16) {
        layout.bits = layout.bits / 8 * 8 + 8;
        return false;
    }
    m_outliers.emplace_back(index, number / layout.step >> layout.bits);
    return true;
}

void ColumnWriter::finishColumn(const Layout& layout)
{
    putNumber(layout.step);
    if (layout.step == 0)
        return;
    putNumber(layout.bits);
    putNumber(m_outliers.size());
    std::size_t previous = 0;
    for (const auto& [index, rest] : m_outliers) {
        putNumber(index - previous);
        putNumber(rest);
        previous = index;
    }
    std::size_t planeSize = layout.count;
    if (layout.bits == 4) {
        planeSize = (layout.count + 1) / 2;
        m_planes.resize(layout.start + 2 * planeSize);
        std::uint8_t* plane = m_planes.data() + layout.start;
        for (std::size_t index = 0; index < planeSize; ++index)
            plane[index] = std::uint8_t((plane[index] & 15) | plane[planeSize + index] << 4);
        m_planes.resize(layout.start + planeSize);
    }
    for (std::size_t end = layout.start + planeSize; end <= m_planes.size() && planeSize >= SmallestBlock;
         end += planeSize)
        m_cuts.push_back(end);
}

Blob ColumnWriter::compressed()
{
    m_joined.clear();
    dwell::putNumber(m_joined, m_header.size());
    m_joined.insert(m_joined.end(), m_header.begin(), m_header.end());
    if (!m_cuts.empty())
        m_cuts.insert(m_cuts.begin(), 0);
    for (std::size_t& cut : m_cuts)
        cut += m_joined.size();
    m_joined.insert(m_joined.end(), m_planes.begin(), m_planes.end());
    return compress(m_joined, m_cuts);
}

ColumnReader::ColumnReader(ByteView compressed)
    : m_planes{decompress(compressed)}, m_header{m_planes.take(m_planes.number())}
{
}

void ColumnReader::readColumn(std::span<std::uint64_t> numbers)
{
    const std::uint64_t step = m_header.number();
    const std::uint64_t bits = step == 0 ? 0 : m_header.numberUpTo(64);
    if (bits == 0) {
        std::ranges::fill(numbers, 0);
        return;
    }
    const ByteView lowest = m_planes.take(bits == 4 ? (numbers.size() + 1) / 2 : numbers.size());
    const std::uint8_t mask = bits == 4 ? 15 : 255;
    for (std::size_t index = 0; index < lowest.size(); ++index)
        numbers[index] = (lowest[index] & mask) * step;
    for (std::size_t index = lowest.size(); index < numbers.size(); ++index)
        numbers[index] = (lowest[index - lowest.size()] >> 4) * step;
    for (std::uint64_t plane = 1; plane < bits / 8; ++plane) {
        const ByteView bytes = m_planes.take(numbers.size());
        const std::uint64_t weight = step << (8 * plane);
        for (std::size_t index = 0; index < numbers.size(); ++index)
            numbers[index] += bytes[index] * weight;
    }
    std::uint64_t index = 0;
    for (std::uint64_t left = m_header.numberUpTo(bits == 64 ? 0 : numbers.size()); left > 0; --left) {
        index += m_header.numberUpTo(numbers.size() - 1 - index);
        numbers[index] += (m_header.number() << bits) * step;
    }
}

std::string_view ColumnReader::readText(std::uint64_t size)
{
    const ByteView bytes = m_planes.take(size);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace dwell
