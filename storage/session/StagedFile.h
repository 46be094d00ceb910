#pragma once

#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"

#include <string>
#include <string_view>

namespace dwell {

// A file has the name that was asked for, or is about to.
struct NameTaken : Error {
    using Error::Error;
};

// A file that is made beside its destination and takes its name only when whole. Under sudo it belongs to
// the invoking user. It clears away what a killed writer left for the same destination. All of these throw
// Error.
class StagedFile {
public:
    // Others that are being made for the same destination.
    enum class Rivals { Allowed, Refused };

    StagedFile(std::string destination, bool mayReplace, Rivals rivals = Rivals::Allowed);
    StagedFile(const StagedFile&) = delete;
    // Removes it unless it was published.
    ~StagedFile();

    // An empty file to write to.
    const std::string& path() const { return m_path; }
    const FileDescriptor& descriptor() const { return m_claim; }
    // The file counts as claimed for as long as the descriptor is kept. Closing that releases the locks that
    // SQLite has on the file in this process.
    FileDescriptor publish();

private:
    void checkDestination() const;
    void create(Rivals rivals);

    std::string m_destination;
    std::string m_path;
    bool m_mayReplace;
    FileDescriptor m_claim;
};

// Throws NameTaken if the writer of this file still holds its claim.
void refuseIfClaimed(const std::string& path);
bool isSameFile(const FileDescriptor& file, const std::string& path);

NameTaken alreadyExists(const std::string& path);
Error cannotWrite(const std::string& path, int errorNumber);
// Throws Error if the file is a session.
void refuseToReplaceSession(const std::string& path);

// Replaces the file with this content, or leaves it as it was. It refuses to replace a session.
void writeExport(const std::string& path, std::string_view content);

// `stem`, or "stem-2" if that exists, and so on.
std::string unusedPath(const std::string& stem, const std::string& suffix);

// Unless it exists; also those above it. Under sudo they belong to the invoking user. Throws Error.
void makeFolder(const std::string& path);

} // namespace dwell
