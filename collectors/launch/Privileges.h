#pragma once

#include <string>
#include <vector>

// How a recorder gets root's view without being root. The user's `dwell` has pkexec start a second one, which
// turns back into that user and keeps only the capabilities that recording needs. So it writes files as the
// user, takes the user's signals, and what it launches is the user's in every way.
namespace dwell {

// The second one is started as `dwell --raised-for PID`.
constexpr std::string_view RaisedOption = "--raised-for";

// Has this process's own command line run that way, passes signals on, and returns the exit status. Throws
// Error.
int runRaised();

// For the second one, before it has threads: takes on the user, groups, environment, folder, limits and
// ignored signals of that process, and returns its command line. Throws Error.
std::vector<std::string> becomeRaisedCopyOf(int pid);

// Root, or raised.
bool isPrivileged();

// Does nothing unless this process was raised. Safe between fork and exec.
bool dropRaisedCapabilities();

} // namespace dwell
