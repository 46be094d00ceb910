#include "core/base/Units.h"

#include "core/base/Error.h"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

namespace dwell {
namespace {

struct Scale {
    std::string_view suffix;
    double factor;
};

// Several times as fast as fmt, which tells in a table of 50,000 rows.
std::string withDecimals(double value, int decimals)
{
    std::array<char, 320> text; // enough for any double
    return {
        text.data(),
        std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed, decimals).ptr};
}

std::string threeDigits(double value)
{
    const double size = std::abs(value);
    return withDecimals(value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

// The first scale is the indivisible one, whose whole numbers need no decimals.
std::string formatScaled(double value, std::span<const Scale> scales)
{
    std::size_t index = 0;
    while (index + 1 < scales.size() && std::abs(value) / scales[index].factor >= 999.5)
        ++index;
    const double scaled = value / scales[index].factor;
    const bool isWhole = index == 0 && scaled == std::round(scaled);
    return (isWhole ? withDecimals(scaled, 0) : threeDigits(scaled)).append(" ").append(scales[index].suffix);
}

std::int64_t parseScaled(std::string_view text, std::span<const Scale> scales, std::string_view kind,
                         const std::string& remedy)
{
    std::string plain;
    for (const char letter : text)
        plain += letter == ',' ? '.' : char(std::tolower(static_cast<unsigned char>(letter)));
    plain.erase(0, plain.find_first_not_of(" \t"));
    plain.erase(plain.find_last_not_of(" \t\r\n") + 1);

    long double number = 0;
    const char* end = plain.data() + plain.size();
    const auto [numberEnd, problem] = std::from_chars(plain.data(), end, number);
    std::string_view suffix{numberEnd, end};
    suffix.remove_prefix(std::min(suffix.find_first_not_of(' '), suffix.size()));
    if (problem != std::errc{} || !(number >= 0))
        throw Error{fmt::format("'{}' is not {}", text, kind), remedy};
    if (number == 0 && suffix.empty())
        return 0;

    // "1,500 ms" is 1.5 ms to some people and 1.5 s to others.
    const std::size_t comma = text.find(',');
    const std::size_t point = plain.find('.');
    if (comma != std::string_view::npos && number >= 1 &&
        numberEnd - plain.data() == std::ptrdiff_t(point) + 4)
        throw Error{fmt::format("the comma in '{}' could mark decimals or thousands", text),
                    "use a decimal point, or leave the comma out"};

    const auto scale = std::ranges::find(scales, suffix, &Scale::suffix);
    if (scale == scales.end())
        throw Error{fmt::format("'{}' has {} unit", text, suffix.empty() ? "no" : "an unknown"), remedy};
    if (number * scale->factor >= Forever / 2.0L)
        throw Error{fmt::format("'{}' is too large", text), remedy};
    return std::llround(number * scale->factor);
}

} // namespace

std::string formatDuration(double nanos)
{
    static constexpr std::array<Scale, 4> scales{{{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
    if (std::abs(nanos) >= 7200e9)
        return threeDigits(nanos / 3600e9) + " h";
    if (std::abs(nanos) >= 999.5e9)
        return threeDigits(nanos / 60e9) + " min";
    return formatScaled(nanos, scales);
}

std::string formatBytes(double bytes)
{
    static constexpr std::array<Scale, 5> scales{
        {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}}};
    return formatScaled(bytes, scales);
}

std::string formatFrequency(double hertz)
{
    // Neighbouring steps of a CPU's clock differ in the fourth digit.
    if (std::abs(hertz) >= 999.5e6)
        return fmt::format("{:.0f} MHz", hertz / 1e6);
    static constexpr auto scales = std::to_array<Scale>({{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}});
    return formatScaled(hertz, scales);
}

std::string formatCount(std::int64_t count)
{
    std::string text = std::to_string(count);
    for (auto position = std::ssize(text) - 3; position > (count < 0 ? 1 : 0); position -= 3)
        text.insert(std::size_t(position), 1, ',');
    return text;
}

std::string formatQuantity(double value, Unit unit)
{
    const bool isExactInteger = value == std::round(value) && std::abs(value) <= 0x1p53;
    switch (unit) {
    case Unit::Nanoseconds: return formatDuration(value);
    case Unit::Bytes: return formatBytes(value);
    case Unit::Hertz: return formatFrequency(value);
    case Unit::Kilohertz: return formatFrequency(value * 1000);
    case Unit::Celsius: return threeDigits(value) + " °C";
    case Unit::PerSecond:
        return (value < 999.5 ? threeDigits(value) : formatCount(std::llround(value))) + "/s";
    case Unit::Percent: return withDecimals(value, 1) + '%';
    case Unit::Count:
    case Unit::None: break;
    }
    if (isExactInteger || (std::abs(value) >= 1000 && std::abs(value) <= 0x1p53))
        return formatCount(std::llround(value));
    return fmt::format("{:.4g}", value);
}

std::string countOf(std::int64_t count, std::string_view singular, std::string_view plural)
{
    if (count != 1 && !plural.empty())
        return fmt::format("{} {}", formatCount(count), plural);
    return fmt::format("{} {}{}", formatCount(count), singular, count == 1 ? "" : "s");
}

Nanos parseDuration(std::string_view text)
{
    static constexpr std::array<Scale, 9> scales{{{"ns", 1},
                                                  {"us", 1e3},
                                                  {"\u00b5s", 1e3},
                                                  {"\u03bcs", 1e3},
                                                  {"ms", 1e6},
                                                  {"s", 1e9},
                                                  {"m", 60e9},
                                                  {"min", 60e9},
                                                  {"h", 3600e9}}};
    return parseScaled(text, scales, "a time", "write it like 1.5s, 200ms, 80us or 1234ns");
}

std::int64_t parseSize(std::string_view text)
{
    static constexpr std::array<Scale, 9> scales{{{"k", 0x1p10},
                                                  {"kb", 0x1p10},
                                                  {"kib", 0x1p10},
                                                  {"m", 0x1p20},
                                                  {"mb", 0x1p20},
                                                  {"mib", 0x1p20},
                                                  {"g", 0x1p30},
                                                  {"gb", 0x1p30},
                                                  {"gib", 0x1p30}}};
    return parseScaled(text, scales, "a size", "write it like 512K, 64M or 2G");
}

} // namespace dwell
