#pragma once

#include "storage/session/Sqlite.h"
#include "storage/session/StagedFile.h"

namespace dwell {

// Raise it with every change to the tables or the codecs, and keep reading the earlier ones.
constexpr int FormatVersion = 3;

// Makes an empty database into an empty session.
void createSchema(Database& database, int pageBytes);

// A session of an earlier format gets this table with its first deadline.
constexpr const char* DeadlinesSchema =
    "CREATE TABLE IF NOT EXISTS deadlines (name INTEGER PRIMARY KEY, limit_ns INTEGER, period_ns INTEGER);";
bool hasTable(Database& database, std::string_view name);

// Opens an existing file, and throws Error unless it is a session that this release can read.
std::unique_ptr<Database> openSession(const std::string& path);

// Tells a running process from every other that had or will have its pid. Empty if it does not run.
std::string identityOf(int pid);

// The pid of the process that is writing the session, if it still runs.
std::optional<int> liveRecorder(Database& database);

// A new session that takes its name only when whole. It never replaces one that is being recorded, and
// meanwhile no other session can be made under that name.
class StagedSession {
public:
    StagedSession(const std::string& destination, bool mayReplace);

    // Without a journal, since the file is dropped on any failure.
    Database& database() { return *m_database; }
    // To write a whole session to, in place of using the database.
    const std::string& path() const { return m_file.path(); }
    // See StagedFile::publish.
    FileDescriptor publish();
    // The same in WAL mode, with side files. If another user's reader made those, the writer could not use
    // them, so they cannot be deleted either until releaseSideFiles().
    FileDescriptor publishWithSideFiles();

private:
    void makeWay();

    std::string m_destination;
    bool m_mayReplace;
    StagedFile m_file;
    std::optional<Database> m_database;
};

// Once the writer has read from the session, its own connection keeps them.
void releaseSideFiles(const FileDescriptor& claim);

} // namespace dwell
