#pragma once

#include "collectors/import/kernel/EventText.h"
#include "collectors/symbols/elf/Fields.h"
#include "core/base/Error.h"

#include <algorithm>

namespace dwell::eventtext {

inline bool isNumber(std::string_view word)
{
    return !word.empty() && std::ranges::all_of(word, isDigit);
}

// It leaves the rest trimmed.
inline std::string_view takeLastWord(std::string_view& text)
{
    text = trimmed(text);
    const std::string_view word{std::find_if(text.rbegin(), text.rend(), isBlank).base(), text.end()};
    text = trimmed(text.substr(0, text.size() - word.size()));
    return word;
}

using dwell::takeUntil;

// For the last line, which is all of a text whose lines end like that.
inline void refuseCarriageReturns(std::string_view line, const std::string& name)
{
    if (line.find('\r') != std::string_view::npos)
        throw Error{name + " has lines that end in a carriage return alone",
                    "convert it first: tr '\\r' '\\n' < FILE | dwell import -"};
}

} // namespace dwell::eventtext
