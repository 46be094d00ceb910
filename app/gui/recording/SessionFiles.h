#pragma once

#include <QStringList>

#include <string>

namespace dwell {

// Recordings made from the window stay in the user's data folder until they are saved or deleted. Beside each
// is a file with the target's output.

// A folder of repeated runs is kept in the same way as one session.
inline constexpr const char* RunsSuffix = ".runs";

// Claims a name with the program and the time, by making the empty output file. Throws Error.
std::string reserveRecording(const QString& program, const char* suffix = ".dwell");
bool isUnsaved(const std::string& session);
std::string outputPathOf(const std::string& session);
// Exists while a recording on another machine is under way, and says how far it is.
std::string progressPathOf(const std::string& session);
// Does nothing to a session that was saved. Throws Error.
void deleteUnsaved(const std::string& session);

// Changes whenever the file or Dwell's version does. Empty for a pipe, which can differ at each reading.
QString stampOfTrace(const std::string& trace);
void rememberImport(const std::string& session, const QString& stamp);
// The unsaved session that holds the trace as it is now. Empty if there is none.
std::string earlierImportOf(const std::string& trace);

// The last lines of the output as plain text, without terminal escapes.
QString readOutputTail(const std::string& session);
// Frees the disk space of all but the last 64 MiB, so that a chatty target cannot fill the disk.
void trimOutput(const std::string& session);

// "xz" for xz.dwell, and "xz/base" or "old/run-01" where the last name alone says too little.
QString sessionTitleOf(const std::string& path);

// The session, or folder of runs, that others are compared with. Empty if there is none.
std::string starredBaseline();
bool isBaseline(const std::string& path);
// An empty path removes the star.
void starBaseline(const std::string& path);

void addToRecent(const std::string& session);
void removeFromRecent(const std::string& session);
// Those opened lately that still exist, and every unsaved recording; the last written first.
QStringList recentSessions();

} // namespace dwell
