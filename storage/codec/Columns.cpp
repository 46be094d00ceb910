#include "storage/codec/Columns.h"

#include "storage/codec/Compression.h"

#include <algorithm>
#include <numeric>

namespace dwell {
namespace {

// Below this, a plane does not pay for a code table of its own.
constexpr std::size_t SmallestBlock = 256;

// Divides by multiplying with the inverse modulo 2^64. The quotient is at most `largest` exactly when the
// number is a multiple of the divisor.
class ExactDivider {
public:
    explicit ExactDivider(std::uint64_t divisor)
        : m_shift{std::countr_zero(divisor)},
          m_inverse{divisor >> m_shift},
          m_largest{~std::uint64_t{0} / divisor}
    {
        // Newton's method doubles the correct bits, from three.
        for (int round = 0; round < 5; ++round)
            m_inverse *= 2 - (divisor >> m_shift) * m_inverse;
    }

    std::uint64_t quotient(std::uint64_t number) const { return std::rotr(number * m_inverse, m_shift); }
    std::uint64_t largest() const { return m_largest; }

private:
    int m_shift;
    std::uint64_t m_inverse;
    std::uint64_t m_largest;
};

// Divides all by their greatest common divisor and returns it: 0 if all are 0.
std::uint64_t divideByCommonStep(std::span<std::uint64_t> numbers)
{
    const auto first = std::ranges::find_if(numbers, [](std::uint64_t number) { return number != 0; });
    std::uint64_t step = first == numbers.end() ? 0 : *first;
    for (auto next = first; step > 1;) {
        const ExactDivider divider{step};
        for (; next != numbers.end() && divider.quotient(*next) <= divider.largest(); ++next)
            *next = divider.quotient(*next);
        if (next == numbers.end())
            break;
        const std::uint64_t smaller = std::gcd(step, *next);
        std::for_each(first, next, [factor = step / smaller](std::uint64_t& number) { number *= factor; });
        step = smaller;
    }
    return step;
}

bool fits(std::uint64_t number, std::size_t planeCount)
{
    return planeCount == 8 || number >> (8 * planeCount) == 0;
}

} // namespace

void ColumnWriter::clear()
{
    m_header.clear();
    m_planes.clear();
    m_cuts.clear();
}

void ColumnWriter::putColumn(std::span<std::uint64_t> numbers)
{
    const std::uint64_t step = divideByCommonStep(numbers);
    putNumber(step);
    if (step == 0)
        return;

    std::size_t planeCount = 0;
    std::size_t outlierCount = numbers.size();
    while (outlierCount > numbers.size() / 16) {
        const std::size_t start = m_planes.size();
        m_planes.resize(start + numbers.size());
        std::uint8_t* plane = m_planes.data() + start;
        const int shift = int(8 * planeCount++);
        outlierCount = 0;
        for (std::size_t index = 0; index < numbers.size(); ++index) {
            const std::uint64_t rest = numbers[index] >> shift;
            plane[index] = std::uint8_t(rest);
            outlierCount += rest > 0xff ? 1 : 0;
        }
        if (numbers.size() >= SmallestBlock)
            m_cuts.push_back(m_planes.size());
    }
    putNumber(planeCount);
    putNumber(outlierCount);
    for (std::size_t index = 0, previous = 0; outlierCount > 0; ++index) {
        if (fits(numbers[index], planeCount))
            continue;
        putNumber(index - previous);
        putNumber(numbers[index] >> (8 * planeCount));
        previous = index;
        --outlierCount;
    }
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
    const std::uint64_t planeCount = step == 0 ? 0 : m_header.numberUpTo(8);
    if (planeCount == 0) {
        std::ranges::fill(numbers, 0);
        return;
    }
    const ByteView lowest = m_planes.take(numbers.size());
    for (std::size_t index = 0; index < numbers.size(); ++index)
        numbers[index] = lowest[index] * step;
    for (std::uint64_t plane = 1; plane < planeCount; ++plane) {
        const ByteView bytes = m_planes.take(numbers.size());
        const std::uint64_t weight = step << (8 * plane);
        for (std::size_t index = 0; index < numbers.size(); ++index)
            numbers[index] += bytes[index] * weight;
    }
    std::uint64_t index = 0;
    for (std::uint64_t left = m_header.numberUpTo(planeCount == 8 ? 0 : numbers.size()); left > 0; --left) {
        index += m_header.numberUpTo(numbers.size() - 1 - index);
        numbers[index] += (m_header.number() << (8 * planeCount)) * step;
    }
}

std::string_view ColumnReader::readText(std::uint64_t size)
{
    const ByteView bytes = m_planes.take(size);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace dwell
