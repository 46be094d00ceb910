#pragma once

#include "core/analyses/Scope.h"

namespace dwell {

struct SqlOptions {
    std::string session;
    std::string query; // "-" is standard input
    std::string format = "text";
    SelectionRequest selection;
};

// Prints rows as they come. Throws Error.
void runSql(const SqlOptions& options);

// For the help.
std::string describeSqlTables();

} // namespace dwell
