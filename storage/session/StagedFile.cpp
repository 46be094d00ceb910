#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>

namespace dwell {
namespace {

NameTaken beingWritten(const std::string& path)
{
    return {fmt::format("another recording, import or copy is being written to '{}'", path),
            "wait for it to end, or choose another name"};
}

// A claim is a lock on the first byte, which SQLite leaves alone. It ends with the process, however that
// dies.
enum class Claim { Won, Taken, Unsupported };

Claim claim(const FileDescriptor& file)
{
    const flock firstByte{.l_type = F_WRLCK, .l_len = 1};
    if (::fcntl(file.get(), F_OFD_SETLK, &firstByte) == 0)
        return Claim::Won;
    return errno == EAGAIN || errno == EACCES ? Claim::Taken : Claim::Unsupported;
}

bool isClaimed(const std::string& path)
{
    const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    flock firstByte{.l_type = F_WRLCK, .l_len = 1};
    return file && ::fcntl(file.get(), F_OFD_GETLK, &firstByte) == 0 && firstByte.l_type != F_UNLCK;
}

// Says whether the name is worth another try.
bool removeIfAbandoned(const std::string& path)
{
    const FileDescriptor file{
        ::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (!file)
        return errno == ENOENT;
    return claim(file) == Claim::Won && (!isSameFile(file, path) || ::unlink(path.c_str()) == 0);
}

void giveToInvokingUser(int descriptor)
{
    const char* user = std::getenv("SUDO_UID");
    const char* group = std::getenv("SUDO_GID");
    if (::geteuid() != 0 || user == nullptr || group == nullptr)
        return;
    // Where the file system has no owners, the file is as usable as it can be.
    [[maybe_unused]] const int result =
        ::fchown(descriptor, uid_t(std::strtoul(user, nullptr, 10)), gid_t(std::strtoul(group, nullptr, 10)));
}

} // namespace

NameTaken alreadyExists(const std::string& path)
{
    return {fmt::format("'{}' already exists", path), "choose another name, or replace it with --force"};
}

Error cannotWrite(const std::string& path, int errorNumber)
{
    const char* remedy = errorNumber == ENOENT  ? "create its folder first"
                         : errorNumber == EFBIG ? "raise 'ulimit -f', or use another disk"
                         : errorNumber == ENOSPC || errorNumber == EDQUOT
                             ? "free some space, or use another disk"
                             : "choose a name in a folder that you can write to";
    return {fmt::format("cannot write '{}': {}", path, describeErrno(errorNumber)), remedy};
}

StagedFile::StagedFile(std::string destination, bool mayReplace, Rivals rivals)
    : m_destination{std::move(destination)}, m_mayReplace{mayReplace}
{
    checkDestination();
    create(rivals);
    try {
        checkDestination(); // a rival may have published since
    } catch (const Error&) {
        ::unlink(m_path.c_str());
        throw;
    }
    giveToInvokingUser(m_claim.get());
}

void StagedFile::checkDestination() const
{
    if (struct stat status{}; ::stat(m_destination.c_str(), &status) == 0) {
        if (!S_ISREG(status.st_mode))
            throw Error{fmt::format("'{}' is {}", m_destination,
                                    S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device"),
                        "name a file"};
        if (!m_mayReplace)
            throw alreadyExists(m_destination);
    } else if (errno != ENOENT || m_destination.empty() || m_destination.ends_with('/')) {
        throw cannotWrite(m_destination, errno);
    }
}

// The name follows from the destination's, so that rivals meet here.
void StagedFile::create(Rivals rivals)
{
    std::filesystem::path path{m_destination};
    const std::size_t hash = std::hash<std::string>{}(path.filename());
    for (int serial = 0;;) {
        m_path = path.replace_filename(fmt::format(".dwell-{:x}-{}.part", hash, serial));
        m_claim = FileDescriptor{::open(m_path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
        if (m_claim) {
            // Until it is claimed, a rival may take it for abandoned.
            const Claim result = claim(m_claim);
            if (result == Claim::Unsupported || (result == Claim::Won && isSameFile(m_claim, m_path)))
                return;
        } else if (errno != EEXIST) {
            throw cannotWrite(m_destination, errno);
        } else if (!removeIfAbandoned(m_path)) {
            if (rivals == Rivals::Refused && isClaimed(m_path))
                throw beingWritten(m_destination);
            ++serial;
        }
    }
}

StagedFile::~StagedFile()
{
    if (!m_path.empty())
        ::unlink(m_path.c_str());
}

FileDescriptor StagedFile::publish()
{
    const char* from = m_path.c_str();
    const char* to = m_destination.c_str();
    int result = ::renameat2(AT_FDCWD, from, AT_FDCWD, to, m_mayReplace ? 0 : RENAME_NOREPLACE);
    // NFS, among others, lacks RENAME_NOREPLACE.
    if (result != 0 && errno == EINVAL) {
        if (::access(to, F_OK) == 0)
            throw alreadyExists(m_destination);
        result = std::rename(from, to);
    }
    if (result != 0 && errno == EEXIST)
        throw alreadyExists(m_destination);
    if (result != 0)
        throw cannotWrite(m_destination, errno);
    m_path.clear();
    return std::move(m_claim);
}

void refuseIfClaimed(const std::string& path)
{
    if (isClaimed(path))
        throw beingWritten(path);
}

bool isSameFile(const FileDescriptor& file, const std::string& path)
{
    struct stat opened{};
    struct stat named{};
    return ::fstat(file.get(), &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void refuseToReplaceSession(const std::string& path)
{
    // SQLite keeps the application id at byte 68.
    std::array<char, 4> id{};
    if (const FileDescriptor old{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
        old && ::pread(old.get(), id.data(), id.size(), 68) == 4 &&
        std::string_view{id.data(), id.size()} == "DWEL")
        throw Error{fmt::format("'{}' is a Dwell session", path), "export to another name"};
}

void writeExport(const std::string& path, std::string_view content)
{
    StagedFile staged{path, true};
    refuseToReplaceSession(path);
    const FileDescriptor file{::open(staged.path().c_str(), O_WRONLY | O_CLOEXEC)};
    while (!content.empty()) {
        const ssize_t written = ::write(file.get(), content.data(), content.size());
        if (written < 0 && errno != EINTR)
            throw cannotWrite(path, errno);
        content.remove_prefix(std::size_t(std::max<ssize_t>(written, 0)));
    }
    staged.publish();
}

std::string unusedPath(const std::string& stem, const std::string& suffix)
{
    std::string name = stem + suffix;
    std::error_code error;
    for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(name, error)); ++number)
        name = fmt::format("{}-{}{}", stem, number, suffix);
    return name;
}

void makeFolder(const std::string& path)
{
    std::filesystem::path reached;
    for (const std::filesystem::path& part : std::filesystem::path{path}) {
        reached /= part;
        std::error_code ignored;
        if (std::filesystem::is_directory(reached, ignored))
            continue;
        if (::mkdir(reached.c_str(), 0777) != 0)
            throw errno == EEXIST
                ? Error{fmt::format("'{}' is not a folder", reached.string()), "choose another name"}
                : cannotWrite(reached, errno);
        giveToInvokingUser(
            FileDescriptor{::open(reached.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)}.get());
    }
}

} // namespace dwell
