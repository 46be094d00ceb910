#include "core/base/Text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace dwell {
namespace {

// The length of the well-formed character that starts the text, or 0 (Unicode, table 3-7).
std::size_t characterLength(std::string_view text)
{
    const auto byte = [text](std::size_t index) {
        return index < text.size() ? static_cast<unsigned char>(text[index]) : 0;
    };
    const int lead = byte(0);
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    const int lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const int highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (byte(1) < lowest || byte(1) > highest)
        return 0;
    const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (std::size_t index = 2; index < length; ++index) {
        if ((byte(index) & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

bool isControl(std::string_view character)
{
    const auto lead = static_cast<unsigned char>(character[0]);
    return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && static_cast<unsigned char>(character[1]) < 0xa0);
}

std::string escape(std::string_view bytes, bool controlsToo)
{
    if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; }))
        return std::string{bytes};
    std::string result;
    result.reserve(bytes.size());
    while (!bytes.empty()) {
        const std::size_t length = characterLength(bytes);
        const std::string_view character = bytes.substr(0, std::max<std::size_t>(length, 1));
        bytes.remove_prefix(character.size());
        if (length > 0 && !(controlsToo && isControl(character))) {
            result += character;
        } else if (character == "\n" || character == "\t") {
            result += character == "\n" ? "\\n" : "\\t";
        } else {
            for (const char byte : character)
                result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
        }
    }
    return result;
}

bool needsNoQuotes(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view{"_-+=/.,:@%"}.find(letter) != std::string_view::npos;
}

} // namespace

std::string toValidUtf8(std::string_view bytes)
{
    return escape(bytes, false);
}

std::string toPrintable(std::string_view bytes)
{
    return escape(bytes, true);
}

std::string toShellWords(std::span<const std::string> words)
{
    std::string line;
    for (const std::string& word : words) {
        if (!line.empty())
            line += ' ';
        if (!word.empty() && std::ranges::all_of(word, needsNoQuotes)) {
            line += word;
            continue;
        }
        line += '\'';
        for (const char letter : word)
            line += letter == '\'' ? std::string{"'\\''"} : std::string{letter};
        line += '\'';
    }
    return line;
}

} // namespace dwell
