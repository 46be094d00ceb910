#include "collectors/air/AirSyntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace dwell::airconfig {
namespace {

constexpr std::array<std::string_view, 5> SectionNames{"DEFAULT", "GROUP", "FILTER", "BUCKET", "NODE"};
constexpr std::array<std::string_view, 7> Blanks{" ", "\t", "\r", "\n", "\f", "\v", "\u00a0"};
constexpr std::size_t Nowhere = std::string_view::npos;

struct Tag {
    std::string_view text;
    Section section;
    bool closes;

    std::string_view name() const { return SectionNames[std::size_t(section)]; }
};

std::optional<Tag> tagAt(std::string_view bytes, std::size_t offset)
{
    constexpr std::size_t LongestTag = 32;
    const std::size_t end = bytes[offset] == '[' ? bytes.substr(offset, LongestTag).find(']') : Nowhere;
    if (end == Nowhere)
        return std::nullopt;
    const std::string_view inside = trim(bytes.substr(offset + 1, end - 1));
    const bool closes = inside.starts_with('/');
    const auto found = std::ranges::find(SectionNames, toLower(trim(inside.substr(closes ? 1 : 0))), toLower);
    if (found == SectionNames.end())
        return std::nullopt;
    return Tag{bytes.substr(offset, end + 1), Section(found - SectionNames.begin()), closes};
}

bool startsLine(std::string_view bytes, std::size_t offset)
{
    const std::string_view before = bytes.substr(0, offset);
    return trim(before.substr(before.find_last_of("\r\n") + 1)).empty();
}

// A comment may mention a section too, but then the next tag is not the one that closes it.
bool opensSection(std::string_view bytes, std::size_t offset, const Tag& tag)
{
    const std::size_t after = offset + tag.text.size();
    const std::size_t lineEnd = std::min(bytes.find_first_of("\r\n", after), bytes.size());
    if (const std::string_view rest = trim(bytes.substr(after, lineEnd - after));
        rest.starts_with('"') || (rest.empty() && trim(bytes.substr(after)).starts_with('"')))
        return true;
    for (std::size_t later = bytes.find('[', after); later != Nowhere; later = bytes.find('[', later + 1)) {
        const auto next = tagAt(bytes, later);
        if (next && (next->closes || next->section == tag.section || !startsLine(bytes, offset)))
            return next->closes && next->section == tag.section;
    }
    return false;
}

Pair readPair(std::string_view text)
{
    const std::size_t colon = text.find(':');
    if (colon == Nowhere)
        throw Mistake{text, fmt::format("'{}' is not a key with a value", text), "write 'Key: value'"};
    const Pair pair{trim(text.substr(0, colon)), trim(text.substr(colon + 1))};
    if (pair.key.empty())
        throw Mistake{text, "the key is empty", "write 'Key: value'"};
    if (pair.value.empty())
        throw Mistake{text, fmt::format("{} has no value", pair.key), "write one after the colon"};
    if (const std::size_t second = pair.value.find(':'); second != Nowhere)
        throw Mistake{pair.value.substr(second),
                      fmt::format("the value of {} runs into another key", pair.key),
                      "put a comma between them"};
    return pair;
}

// `rest` starts at the opening quote.
Entry readEntry(std::string_view rest, Section section)
{
    const std::size_t end = rest.find('"', 1);
    const std::string_view text = rest.substr(1, end == Nowhere ? end : end - 1);
    // A quote that starts its line, with a word right behind it, opens the next entry.
    bool isUnpaired = end == Nowhere || (startsLine(rest, end) && end + 1 < rest.size() &&
                                         std::isalpha(std::uint8_t(rest[end + 1])) != 0);
    for (std::size_t offset = 0; offset < text.size() && !isUnpaired; ++offset)
        isUnpaired = tagAt(text, offset).has_value();
    if (isUnpaired)
        throw Mistake{rest, "this quote has no partner", "put each entry between two double quotes"};

    Entry entry{section, text, {}};
    for (const std::string_view part : splitList(text)) {
        if (part.empty())
            continue;
        const Pair pair = readPair(part);
        if (entry.find(pair.key))
            throw Mistake{pair.key, fmt::format("the key {} is repeated", pair.key), "keep one of them"};
        entry.pairs.push_back(pair);
    }
    if (entry.pairs.empty())
        throw Mistake{rest, "the entry is empty", "remove it, or write 'Key: value' in it"};
    return entry;
}

// Returns the offset after the closing tag.
std::size_t readSection(std::string_view bytes, std::size_t offset, const Tag& opening,
                        std::vector<Entry>& entries)
{
    const std::size_t countBefore = entries.size();
    for (offset += opening.text.size(); offset < bytes.size(); ++offset) {
        const std::string_view rest = bytes.substr(offset);
        if (rest.starts_with('"')) {
            offset += entries.emplace_back(readEntry(rest, opening.section)).text.size() + 1;
        } else if (rest.starts_with("\u201c") && rest.substr(0, rest.find("\u201d")).find(':') != Nowhere) {
            throw Mistake{rest, "this is a typographic quote", "put the entry between plain double quotes"};
        } else if (const auto tag = tagAt(bytes, offset);
                   tag && tag->closes && tag->section == opening.section) {
            if (entries.size() == countBefore && opening.section != Section::Bucket)
                throw Mistake{opening.text, fmt::format("the section [{}] is empty", opening.name()),
                              "put its entries between double quotes"};
            return offset + tag->text.size();
        } else if (tag && (tag->closes || opensSection(bytes, offset, *tag))) {
            break;
        }
    }
    throw Mistake{opening.text, fmt::format("the section [{}] is not closed", opening.name()),
                  fmt::format("write [/{}] after its last entry", opening.name())};
}

} // namespace

std::optional<std::string_view> Entry::find(std::string_view key) const
{
    const auto found =
        std::ranges::find(pairs, toLower(key), [](const Pair& pair) { return toLower(pair.key); });
    return found == pairs.end() ? std::nullopt : std::optional{found->value};
}

std::string_view Entry::require(std::string_view key) const
{
    if (const auto value = find(key))
        return *value;
    throw Mistake{trim(text), fmt::format("the entry lacks the key {}", key),
                  fmt::format("add '{}: ...'", key)};
}

void Entry::allowOnly(std::initializer_list<std::string_view> keys) const
{
    for (const Pair& pair : pairs) {
        if (std::ranges::find(keys, toLower(pair.key), toLower) == keys.end())
            throw Mistake{
                pair.key,
                fmt::format("unknown key '{}' in [{}]", pair.key, SectionNames[std::size_t(section)]),
                fmt::format("use {}", fmt::join(keys, ", "))};
    }
}

std::vector<Entry> readEntries(std::string_view bytes)
{
    if (const std::size_t zero = bytes.find('\0'); zero != Nowhere)
        throw Mistake{bytes.substr(zero), "this is not UTF-8 text", "save the configuration as UTF-8"};
    std::vector<Entry> entries;
    for (std::size_t offset = 0; offset < bytes.size();) {
        const auto tag = tagAt(bytes, offset);
        if (tag && tag->closes && trim(bytes.substr(0, offset)).ends_with('"'))
            throw Mistake{tag->text, fmt::format("[/{}] closes a section that is not open", tag->name()),
                          fmt::format("write [{}] before its first entry", tag->name())};
        offset = tag && !tag->closes && opensSection(bytes, offset, *tag)
                     ? readSection(bytes, offset, *tag, entries)
                     : offset + 1;
    }
    return entries;
}

std::vector<std::string_view> splitList(std::string_view text)
{
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    for (std::size_t offset = 0; (offset = text.find_first_of(",([", offset)) != Nowhere; ++offset) {
        if (text[offset] == ',') {
            parts.push_back(trim(text.substr(start, offset - start)));
            start = offset + 1;
            continue;
        }
        const std::size_t end = text.find_first_of(")]:", offset);
        if (end == Nowhere || text[end] == ':')
            throw Mistake{text.substr(offset), "this bracket is not closed", "close it where the value ends"};
        offset = end;
    }
    parts.push_back(trim(text.substr(start)));
    return parts;
}

std::int64_t readNumber(std::string_view text, std::int64_t least, std::int64_t most)
{
    std::int64_t number = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
    if (result.ec != std::errc{} || result.ptr != text.data() + text.size() || number < least ||
        number > most)
        throw Mistake{text, fmt::format("'{}' is not a whole number from {} to {}", text, least, most),
                      "write one in plain digits"};
    return number;
}

std::string_view trim(std::string_view text)
{
    for (std::size_t before = Nowhere; std::exchange(before, text.size()) != text.size();) {
        for (const std::string_view blank : Blanks) {
            if (text.starts_with(blank))
                text.remove_prefix(blank.size());
            if (text.ends_with(blank))
                text.remove_suffix(blank.size());
        }
    }
    return text;
}

std::string toLower(std::string_view text)
{
    std::string lower{text};
    for (char& letter : lower)
        letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
    return lower;
}

} // namespace dwell::airconfig
