#include "core/operators/spans/GrowingDistribution.h"

#include <algorithm>
#include <cmath>

namespace dwell {

void GrowingDistribution::add(std::span<const DurationCount> durations)
{
    for (const DurationCount& fresh : durations) {
        const __uint128_t time = __uint128_t(fresh.duration) * __uint128_t(fresh.count);
        m_count += fresh.count;
        m_sum += time;
        m_squares += time * __uint128_t(fresh.duration);
        if (m_pages.empty())
            m_pages.emplace_back();
        const auto page =
            std::ranges::lower_bound(m_pages.begin(), m_pages.end() - 1, fresh.duration, {}, &Page::last);
        const auto place =
            std::ranges::lower_bound(page->durations, fresh.duration, {}, &DurationCount::duration);
        if (place != page->durations.end() && place->duration == fresh.duration)
            place->count += fresh.count;
        else
            page->durations.insert(place, fresh);
        page->count += fresh.count;
        page->last = page->durations.back().duration;
        constexpr std::size_t FullPage = 512;
        if (page->durations.size() == FullPage)
            split(std::size_t(page - m_pages.begin()));
    }
}

void GrowingDistribution::split(std::size_t index)
{
    Page& lower = m_pages[index];
    const auto middle = lower.durations.begin() + std::ssize(lower.durations) / 2;
    Page upper{.last = lower.last, .durations = {middle, lower.durations.end()}};
    for (const DurationCount& each : upper.durations)
        upper.count += each.count;
    lower.durations.erase(middle, lower.durations.end());
    lower.durations.shrink_to_fit();
    lower.count -= upper.count;
    lower.last = lower.durations.back().duration;
    m_pages.insert(m_pages.begin() + std::ptrdiff_t(index) + 1, std::move(upper));
}

Distribution GrowingDistribution::whole() const
{
    std::vector<DurationCount> all;
    for (const Page& page : m_pages)
        all.insert(all.end(), page.durations.begin(), page.durations.end());
    return Distribution{std::move(all)};
}

double GrowingDistribution::deviation() const
{
    // Measured from the mean's whole part, which leaves nothing large to cancel in floating point.
    const __uint128_t whole = m_sum / __uint128_t(m_count);
    const __uint128_t rest = m_sum % __uint128_t(m_count);
    const auto squares = static_cast<long double>(m_squares - whole * (m_sum + rest));
    const long double fraction = static_cast<long double>(rest) / m_count;
    return double(std::sqrt(squares / m_count - fraction * fraction));
}

Nanos GrowingDistribution::quantile(int perMille) const
{
    // From the top, since most quantiles that are asked for lie there.
    const std::int64_t rank = rankOf(perMille, m_count);
    std::int64_t below = m_count;
    auto page = m_pages.end();
    while (page != m_pages.begin() && below >= rank)
        below -= (--page)->count;
    return durationAt(page->durations, rank - below);
}

} // namespace dwell
