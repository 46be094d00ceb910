#include "collectors/air/AirBuckets.h"

#include "collectors/air/AirSyntax.h"
#include "collectors/probe/src/layout.h"

#include <fmt/core.h>

namespace dwell::airconfig {
namespace {

constexpr std::int64_t Largest = 1'000'000'000'000'000'000;

struct Bound {
    std::string_view text;
    std::int64_t value = 0;
};

// A minus negates the whole power.
Bound readBound(std::string_view text)
{
    const bool isNegative = text.starts_with('-');
    const std::string_view power = trim(text.substr(isNegative ? 1 : 0));
    const std::size_t caret = power.find('^');
    const std::int64_t base = readNumber(trim(power.substr(0, caret)), 0, Largest);
    std::int64_t value = 1;
    for (auto left = caret == power.npos ? 1 : readNumber(trim(power.substr(caret + 1)), 0, 999); left > 0;
         --left) {
        if (__builtin_mul_overflow(value, base, &value) || value > Largest)
            throw Mistake{text, fmt::format("the bound {} is too large", text), "stay within 10^18"};
    }
    return {text, isNegative ? -value : value};
}

void checkBrackets(std::string_view bounds, std::string_view wanted, std::string_view kind)
{
    if (bounds.front() != wanted.front() || bounds.back() != wanted.back())
        throw Mistake{bounds, fmt::format("these brackets do not suit {}", kind),
                      fmt::format("write {}", wanted)};
}

void checkCount(std::string_view bounds, std::int64_t count)
{
    if (count >= DWELL_MOST_EDGES)
        throw Mistake{bounds,
                      fmt::format("this makes {} buckets, and the most is {}", count, DWELL_MOST_EDGES - 1),
                      "narrow the bounds or raise the scale"};
}

AirBuckets linear(std::string_view bounds, Bound lower, Bound upper, std::int64_t width)
{
    checkBrackets(bounds, "[lower, upper)", "a linear scale");
    for (const Bound& bound : {lower, upper}) {
        if (bound.value % width != 0)
            throw Mistake{bound.text,
                          fmt::format("the bound {} is not a multiple of the scale {}", bound.text, width),
                          "change one of them"};
    }
    checkCount(bounds, (upper.value - lower.value) / width);
    AirBuckets buckets;
    for (std::int64_t edge = lower.value; edge <= upper.value; edge += width)
        buckets.edges.push_back(edge);
    return buckets;
}

AirBuckets exponential(std::string_view bounds, Bound lower, Bound upper, std::int64_t base)
{
    for (const Bound& bound : {lower, upper}) {
        std::int64_t rest = std::abs(bound.value);
        while (rest > 0 && rest % base == 0)
            rest /= base;
        if (rest != 1)
            throw Mistake{bound.text, fmt::format("the bound {} is not a power of {}", bound.text, base),
                          fmt::format("write it like {0}^3 or -{0}^3", base)};
    }
    if (lower.value > 0)
        checkBrackets(bounds, "[lower, upper)", "a positive exponential range");
    else if (upper.value < 0)
        checkBrackets(bounds, "(lower, upper]", "a negative exponential range");
    else
        checkBrackets(bounds, "(lower, upper)", "an exponential range across zero");

    // A negative power belongs to the bucket below it, so its edge is one higher.
    AirBuckets buckets{.base = std::uint32_t(base)};
    for (std::int64_t power = lower.value;; power = power == -1 ? 1
                                                    : power < 0 ? power / base
                                                                : power * base) {
        buckets.edges.push_back(power < 0 ? power + 1 : power);
        if (power == upper.value)
            break;
    }
    checkCount(bounds, std::ssize(buckets.edges) - 1);
    return buckets;
}

} // namespace

AirBuckets readBuckets(std::string_view bounds, std::string_view scale)
{
    const bool isBracketed = (bounds.starts_with('[') || bounds.starts_with('(')) &&
                             (bounds.ends_with(']') || bounds.ends_with(')'));
    const auto parts = splitList(isBracketed ? bounds.substr(1, bounds.size() - 2) : "");
    if (parts.size() != 2)
        throw Mistake{bounds, fmt::format("'{}' is not an interval", bounds), "write it like [0, 100)"};
    const Bound lower = readBound(parts[0]);
    const Bound upper = readBound(parts[1]);
    if (lower.value >= upper.value)
        throw Mistake{bounds, "the lower bound is not below the upper one", "put the smaller first"};
    if (scale.ends_with('^'))
        return exponential(bounds, lower, upper,
                           readNumber(trim(scale.substr(0, scale.size() - 1)), 2, 1024));
    return linear(bounds, lower, upper, readNumber(scale, 1, Largest));
}

} // namespace dwell::airconfig
