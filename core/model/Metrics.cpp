#include "core/model/Metrics.h"

namespace dwell {
namespace {

constexpr std::int64_t Lowest = std::numeric_limits<std::int64_t>::min();

bool hasEdges(const MetricNode* node)
{
    return node != nullptr && !node->edges.empty();
}

bool hasSizes(MetricType type)
{
    return type == MetricType::Throughput || type == MetricType::Histogram;
}

std::uint64_t magnitudeOf(std::int64_t value)
{
    return value < 0 ? 0 - std::uint64_t(value) : std::uint64_t(value);
}

// Magnitudes that share their top five bits form a class. This gives the bits below those.
std::uint64_t lowBitsOf(std::uint64_t magnitude)
{
    return (std::uint64_t{1} << std::max(int(std::bit_width(magnitude)) - 5, 0)) - 1;
}

} // namespace

std::int64_t classOf(std::int64_t value, MetricType type, const MetricNode* node)
{
    if (!hasSizes(type))
        return value < 0 ? Lowest : 0;
    if (hasEdges(node)) {
        const auto above = std::ranges::upper_bound(node->edges, value);
        return above == node->edges.begin() ? Lowest : *(above - 1);
    }
    const std::uint64_t magnitude = magnitudeOf(value);
    if (value >= 0)
        return std::int64_t(magnitude & ~lowBitsOf(magnitude));
    return value == Lowest ? Lowest : -std::int64_t(magnitude | lowBitsOf(magnitude));
}

std::optional<std::int64_t> classAfter(std::int64_t least, MetricType type, const MetricNode* node)
{
    if (!hasSizes(type))
        return least < 0 ? std::optional<std::int64_t>{0} : std::nullopt;
    if (hasEdges(node)) {
        const auto above = std::ranges::upper_bound(node->edges, least);
        return above == node->edges.end() ? std::nullopt : std::optional{*above};
    }
    std::int64_t next = 0;
    const std::uint64_t width = least == Lowest ? 1 : lowBitsOf(magnitudeOf(least)) + 1;
    return __builtin_add_overflow(least, width, &next) ? std::nullopt : std::optional{next};
}

} // namespace dwell
