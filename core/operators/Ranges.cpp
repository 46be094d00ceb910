#include "core/operators/Ranges.h"

namespace dwell {

std::vector<TimeRange> unite(std::vector<TimeRange> ranges)
{
    if (!std::ranges::is_sorted(ranges, {}, &TimeRange::begin))
        std::ranges::stable_sort(ranges, {}, &TimeRange::begin);
    std::size_t count = 0;
    for (const TimeRange range : ranges) {
        if (count > 0 && range.begin <= ranges[count - 1].end)
            ranges[count - 1].end = std::max(ranges[count - 1].end, range.end);
        else
            ranges[count++] = range;
    }
    ranges.resize(count);
    return ranges;
}

Nanos coveredLength(std::span<const TimeRange> united, TimeRange range)
{
    Nanos length = 0;
    for (auto each = std::ranges::upper_bound(united, range.begin, {}, &TimeRange::end);
         each != united.end() && each->begin < range.end; ++each)
        length += each->clippedTo(range).length();
    return length;
}

void spread(double amount, TimeRange part, TimeRange range, std::span<double> buckets)
{
    if (buckets.empty() || range.isEmpty() || !range.overlaps(part))
        return;
    const double scale = double(buckets.size()) / double(range.length());
    const TimeRange visible = part.clippedTo(range);
    const double left = double(visible.begin - range.begin) * scale;
    const double right = double(visible.end - range.begin) * scale;
    const std::size_t first = std::min(std::size_t(left), buckets.size() - 1);
    if (right <= double(first + 1)) {
        buckets[first] += part.isEmpty() ? amount : amount * double(visible.length()) / double(part.length());
        return;
    }
    const double perBucket = amount / (double(part.length()) * scale);
    for (std::size_t index = first; index < buckets.size() && double(index) < right; ++index)
        buckets[index] += perBucket * (std::min(right, double(index + 1)) - std::max(left, double(index)));
}

} // namespace dwell
