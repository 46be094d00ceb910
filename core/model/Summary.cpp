#include "core/model/Summary.h"

namespace dwell {

Summary summaryOf(const Events& events, std::size_t first, std::size_t last, Shape shape)
{
    if (first >= last)
        return {};
    Summary summary{events.starts[first], events.ends[last - 1], std::int64_t(last - first)};
    Nanos longest = -1;
    std::size_t longestIndex = first;
    for (std::size_t index = first; index < last; ++index) {
        const Nanos duration = events.duration(index);
        summary.busy += duration;
        longestIndex = duration > longest ? index : longestIndex;
        longest = std::max(longest, duration);
    }
    summary.longest = longest;
    summary.longestName = events.names[longestIndex];
    if (!hasNumbers(shape))
        return summary;

    summary.min = summary.max = toNumber(events.value(first), shape);
    for (std::size_t index = first; index < last; ++index) {
        summary.last = toNumber(events.value(index), shape);
        summary.min = std::min(summary.min, summary.last);
        summary.max = std::max(summary.max, summary.last);
        summary.sum += summary.last;
    }
    return summary;
}

} // namespace dwell
