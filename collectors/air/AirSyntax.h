#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The text of an AIR configuration: sections that hold quoted entries of "key: value" pairs. Every view here
// points into the file's bytes, which is how a mistake knows its place.
namespace dwell::airconfig {

struct Mistake {
    std::string_view place;
    std::string cause;
    std::string remedy;
};

enum class Section { Default, Group, Filter, Bucket, Node };

struct Pair {
    std::string_view key;
    std::string_view value;
};

struct Entry {
    Section section;
    std::string_view text;
    std::vector<Pair> pairs;

    std::optional<std::string_view> find(std::string_view key) const;
    std::string_view require(std::string_view key) const;
    void allowOnly(std::initializer_list<std::string_view> keys) const;
};

// In the file's order. This and the functions below throw Mistake.
std::vector<Entry> readEntries(std::string_view bytes);

// At the commas outside brackets. The parts are trimmed.
std::vector<std::string_view> splitList(std::string_view text);
std::int64_t readNumber(std::string_view text, std::int64_t least, std::int64_t most);

std::string_view trim(std::string_view text);
std::string toLower(std::string_view text);

} // namespace dwell::airconfig
