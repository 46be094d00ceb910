#pragma once

#include "collectors/symbols/AddSymbols.h"

namespace dwell {

struct SymbolsOptions {
    std::string session;
    SymbolSearch search;
};

// `dwell symbols`. Throws Error.
void runSymbols(const SymbolsOptions& options);

} // namespace dwell
