#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace dwell {

struct Percentile {
    std::string_view title;
    std::string_view columnKey;
    int perMille = 0;

    // With fewer than five values above it, a percentile moves a lot from run to run.
    std::int64_t valuesNeeded() const { return 5 * 1000 / (1000 - perMille); }
};

constexpr std::array<Percentile, 4> Percentiles{
    {{"p50", "p50_ns", 500}, {"p90", "p90_ns", 900}, {"p99", "p99_ns", 990}, {"p99.9", "p999_ns", 999}}};

} // namespace dwell
