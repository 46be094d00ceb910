#include "core/operators/spans/Distribution.h"

#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace dwell {

namespace {

// Keys are not negative.
template <typename Item, typename KeyOf = std::identity>
void sortByDigits(std::vector<Item>& items, KeyOf keyOf = {})
{
    constexpr std::size_t Few = 48;
    if (items.size() < Few)
        return void(std::ranges::sort(items, {}, keyOf));
    const auto bitsOf = [&](const Item& item) { return std::uint64_t(std::invoke(keyOf, item)); };
    std::vector<Item> sorted(items.size());
    const auto width = int(std::bit_width(bitsOf(std::ranges::max(items, {}, keyOf))));
    for (int shift = 0; shift < width; shift += 8) {
        std::array<std::size_t, 256> places{};
        for (const Item& item : items)
            ++places[bitsOf(item) >> shift & 255];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
        for (const Item& item : items)
            sorted[places[bitsOf(item) >> shift & 255]++] = item;
        items.swap(sorted);
    }
}

} // namespace

Nanos durationAt(std::span<const DurationCount> ascending, std::int64_t rank)
{
    for (const auto [duration, count] : ascending) {
        rank -= count;
        if (rank <= 0)
            return duration;
    }
    return ascending.back().duration;
}

Distribution::Distribution(std::vector<DurationCount> durations)
    : m_owner{std::make_shared<const std::vector<DurationCount>>(std::move(durations))}, m_durations{*m_owner}
{
    for (const DurationCount& each : m_durations)
        m_count += each.count;
}

double Distribution::mean() const
{
    long double sum = 0;
    for (const auto [duration, count] : m_durations)
        sum += static_cast<long double>(duration) * count;
    return double(sum / m_count);
}

double Distribution::deviation() const
{
    const double centre = mean();
    double squares = 0;
    for (const auto [duration, count] : m_durations)
        squares += (double(duration) - centre) * (double(duration) - centre) * double(count);
    return std::sqrt(squares / double(m_count));
}

std::int64_t Distribution::countIn(TimeRange range) const
{
    std::int64_t sum = 0;
    for (auto each = std::ranges::lower_bound(m_durations, range.begin, {}, &DurationCount::duration);
         each != m_durations.end() && each->duration < range.end; ++each)
        sum += each->count;
    return sum;
}

void DurationCounter::add(const DurationCounter& other)
{
    // Entries arrive in the order of their hashes, and would pile up at one end of a smaller table.
    while (m_slots.size() < other.m_slots.size())
        grow();
    for (const auto [duration, count] : other.m_slots) {
        if (count > 0)
            add(duration, count);
    }
    m_waiting.insert(m_waiting.end(), other.m_waiting.begin(), other.m_waiting.end());
    countWaitingIfMany();
}

void DurationCounter::add(DurationCounter&& other)
{
    if (m_used + m_waiting.size() < other.m_used + other.m_waiting.size())
        std::swap(*this, other);
    const DurationCounter smaller = std::exchange(other, {});
    add(smaller);
}

std::vector<DurationCount> DurationCounter::sorted() const
{
    std::vector<DurationCount> result;
    result.reserve(m_used);
    std::ranges::copy_if(m_slots, std::back_inserter(result), &DurationCount::count);
    sortByDigits(result, &DurationCount::duration);
    if (m_waiting.empty())
        return result;

    std::vector<std::uint32_t> waiting = m_waiting;
    sortByDigits(waiting);
    std::size_t distinct = 1;
    for (std::size_t index = 1; index < waiting.size(); ++index)
        distinct += std::size_t(waiting[index] != waiting[index - 1]);
    std::vector<DurationCount> merged;
    merged.reserve(result.size() + distinct);
    auto counted = result.begin();
    for (const Nanos duration : waiting) {
        for (; counted != result.end() && counted->duration <= duration; ++counted)
            merged.push_back(*counted);
        if (merged.empty() || merged.back().duration != duration)
            merged.push_back({duration, 0});
        ++merged.back().count;
    }
    merged.insert(merged.end(), counted, result.end());
    return merged;
}

void DurationCounter::makeRoomFor(Nanos duration)
{
    if (std::uint64_t(duration) > UINT32_MAX)
        return add(duration);
    countWaitingIfMany();
    m_waiting.reserve(std::max<std::size_t>(2 * m_waiting.size(), 16));
    m_waiting.push_back(std::uint32_t(duration));
}

// The list may take about as much memory as the table, so with few repeats most durations stay in it.
void DurationCounter::countWaitingIfMany()
{
    constexpr std::size_t ShortestList = 1024;
    constexpr std::size_t WaitingForEachCounted = 16;
    constexpr std::size_t Lead = 16;
    if (m_waiting.size() < std::max(ShortestList, WaitingForEachCounted * m_used))
        return;
    for (std::size_t index = 0; index < m_waiting.size(); ++index) {
        __builtin_prefetch(&m_slots[homeOf(m_waiting[std::min(index + Lead, m_waiting.size() - 1)])], 1);
        add(m_waiting[index]);
    }
    m_waiting.clear();
}

void DurationCounter::addElsewhere(Nanos duration, std::int64_t count)
{
    if (m_used * 2 >= m_slots.size())
        grow();
    const std::size_t home = homeOf(duration);
    std::size_t index = home;
    while (m_slots[index].duration != duration && m_slots[index].duration != Free)
        index = (index + 1) & (m_slots.size() - 1);
    m_used += m_slots[index].duration == Free ? 1 : 0;
    m_slots[index] = {duration, m_slots[index].count + count};
}

void DurationCounter::grow()
{
    const std::size_t size = m_slots.size() * 2;
    const auto old = std::exchange(m_slots, std::vector<DurationCount>(size, {Free}));
    m_shift = 64 - std::countr_zero(size);
    m_used = 0;
    for (const auto [duration, count] : old) {
        if (count > 0)
            add(duration, count);
    }
}

std::vector<Bin> histogramOf(const Distribution& distribution, Binning binning, int binCount)
{
    if (distribution.isEmpty() || binCount < 1)
        return {};

    // Clocks tick in steps. Bins that held different numbers of steps would show as a comb.
    const Nanos lowest = distribution.min();
    Nanos step = 0;
    for (const DurationCount& each : distribution.durations())
        step = std::gcd(step, each.duration - lowest);
    step = std::max<Nanos>(step, 1);
    const Nanos steps = (distribution.max() - lowest) / step + 1;

    const Nanos linearWidth = (steps + binCount - 1) / binCount;
    const auto logBase = double(std::max(lowest, step));
    const double logRatio = std::max(double(lowest + steps * step) / logBase, 1.0);
    std::vector<Bin> bins;
    for (Nanos edge = 0, index = 1; edge < steps; ++index) {
        Nanos next = edge + linearWidth;
        if (binning == Binning::Logarithmic) {
            const double duration = logBase * std::pow(logRatio, double(index) / binCount);
            next = index >= binCount ? steps : std::llround((duration - double(lowest)) / double(step));
            if (next <= edge)
                continue;
        }
        const TimeRange durations{lowest + edge * step, lowest + next * step};
        bins.push_back({durations, distribution.countIn(durations)});
        edge = next;
    }
    return bins;
}

} // namespace dwell
