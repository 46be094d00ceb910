/* What a subscriber gets: JSON text, which can also be walked as AIR's callbacks do.
 * SPDX-License-Identifier: MIT */
#ifndef DWELL_AIR_JSON_H
#define DWELL_AIR_JSON_H

#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

namespace air {

// The members of an object go by their keys, and those of an array by "0", "1" and so on. One that is missing
// reads as null. It takes only the probe's own text, which has no white space between tokens.
class JSONdoc : public std::string {
    using Members = std::vector<std::pair<std::string, JSONdoc>>;

public:
    explicit JSONdoc(std::string text) : std::string(std::move(text)) {}

    bool HasKey(const std::string& key) const { return lookUp(key) != nullptr; }

    const JSONdoc& operator[](const std::string& key) const
    {
        static const JSONdoc missing{"null"};
        const JSONdoc* member = lookUp(key);
        return member != nullptr ? *member : missing;
    }
    template <std::size_t Size>
    const JSONdoc& operator[](const char (&key)[Size]) const
    {
        return (*this)[std::string(key)];
    }
    using std::string::operator[];

    const std::pair<std::string, JSONdoc>* begin() const { return members().data(); }
    const std::pair<std::string, JSONdoc>* end() const { return begin() + members().size(); }

private:
    // Walking an array by key stays linear, since the search starts where the last one ended.
    const JSONdoc* lookUp(const std::string& key) const
    {
        for (std::size_t left = members().size(); left > 0;
             --left, m_last = (m_last + 1) % members().size()) {
            if (members()[m_last].first == key)
                return &members()[m_last].second;
        }
        return nullptr;
    }

    // Of the key or value that starts here.
    std::size_t endOf(std::size_t offset) const
    {
        bool isQuoted = false;
        for (int depth = 0; offset < size(); ++offset) {
            const char letter = at(offset);
            if (letter == '\\')
                ++offset;
            else if (letter == '"' || isQuoted)
                isQuoted = isQuoted != (letter == '"');
            else if (letter == '{' || letter == '[')
                ++depth;
            else if (letter == '}' || letter == ']' ? depth-- == 0
                                                    : depth == 0 && (letter == ',' || letter == ':'))
                break;
        }
        return offset;
    }

    const Members& members() const
    {
        if (m_members)
            return *m_members;
        m_members = std::make_shared<Members>();
        const bool isObject = compare(0, 1, "{") == 0;
        for (std::size_t offset = 1; (isObject || compare(0, 1, "[") == 0) && offset + 1 < size();) {
            const std::size_t start = isObject ? endOf(offset) + 1 : offset;
            const std::size_t stop = endOf(start);
            m_members->emplace_back(isObject ? substr(offset + 1, start - offset - 3)
                                             : std::to_string(m_members->size()),
                                    JSONdoc{substr(start, stop - start)});
            offset = stop + 1;
        }
        return *m_members;
    }

    mutable std::shared_ptr<Members> m_members;
    mutable std::size_t m_last = 0;
};

} // namespace air

#endif
