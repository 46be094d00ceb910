#pragma once

#include "core/base/FieldAt.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

// Reading the fields of untrusted bytes and lines.
namespace dwell {

using ByteSpan = std::span<const std::byte>;

// As much of that part as there is.
inline ByteSpan partOf(ByteSpan bytes, std::uint64_t offset, std::uint64_t size = UINT64_MAX)
{
    return offset >= bytes.size()
               ? ByteSpan{}
               : bytes.subspan(offset, std::min<std::uint64_t>(size, bytes.size() - offset));
}

inline std::string_view asText(ByteSpan bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The text before the separator, which is dropped too.
inline std::string_view takeUntil(std::string_view& text, char separator)
{
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), taken.size() + 1));
    return taken;
}

inline std::string_view stringAt(ByteSpan bytes, std::uint64_t offset)
{
    std::string_view text = asText(partOf(bytes, offset));
    return takeUntil(text, '\0');
}

inline std::optional<std::uint64_t> parseUnsigned(std::string_view digits, int base = 16)
{
    if (digits.starts_with("0x"))
        digits.remove_prefix(2);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    return error == std::errc{} && end == digits.end() ? std::optional{value} : std::nullopt;
}

inline std::string_view fileNameOf(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

} // namespace dwell
