#pragma once

#include <string>
#include <vector>

namespace dwell {

// Runs the command that the words name, and returns the exit status. The first word is the program's own
// name. Throws Error.
int runCommandLine(std::vector<std::string> words, bool isRaised);

} // namespace dwell
