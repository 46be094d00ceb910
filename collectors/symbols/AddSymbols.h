#pragma once

#include "core/model/Stacks.h"

#include <stop_token>

namespace dwell {

// Where to look besides the standard places.
struct SymbolSearch {
    std::vector<std::string> paths; // files, and folders to search through
    bool asksDebuginfod = false;
};

struct SymbolReport {
    // A line for each module, like "libz.so.1: names and source lines from /debug/libz.debug".
    std::vector<std::string> improved;
    std::vector<std::string> lacking;
    std::vector<std::string> notes;

    // For a person to read, with at most this many modules in each list.
    std::string text(std::size_t mostListed = SIZE_MAX) const;
};

// Gives the sites new frames wherever a file with the module's build id tells more than was known. Modules,
// sites and stacks keep their ids; functions and files do not. Throws Error or Cancelled.
SymbolReport addSymbols(StackTable& table, const SymbolSearch& search, const std::stop_token& stop = {});

} // namespace dwell
