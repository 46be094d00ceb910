#pragma once

#include <span>
#include <string>
#include <string_view>

namespace dwell {

// Names come from the target as bytes. Any that are not UTF-8 become \xNN, so different names stay different.
std::string toValidUtf8(std::string_view bytes);

// One line that cannot steer a terminal: control characters become \n, \t or \xNN.
std::string toPrintable(std::string_view bytes);

// Words as one would type them at a POSIX shell.
std::string toShellWords(std::span<const std::string> words);

} // namespace dwell
