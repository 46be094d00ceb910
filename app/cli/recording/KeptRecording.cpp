#include "app/cli/recording/KeptRecording.h"

#include "core/base/Error.h"

#include <algorithm>
#include <filesystem>

#include <sys/stat.h>

namespace dwell {
namespace {

// Not /tmp, which on a board is memory, and gone after a restart.
std::filesystem::path folderOfKeptRecordings()
{
    if (const char* data = std::getenv("XDG_DATA_HOME"); data != nullptr && *data == '/')
        return std::filesystem::path{data} / "dwell/remote";
    const char* home = std::getenv("HOME");
    return std::filesystem::absolute(home != nullptr && *home != '\0' ? home : ".") /
           ".local/share/dwell/remote";
}

} // namespace

KeptRecording::KeptRecording(const std::string& name)
    : m_name{name}, m_folder{folderOfKeptRecordings() / name}
{
    if (!isName(name))
        throw Error{"'" + name + "' is not the name of a recording", "leave the name out to list them"};
}

bool KeptRecording::isName(const std::string& name)
{
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view{"_-+."}.find(char(letter)) != std::string_view::npos;
    };
    return !name.empty() && name[0] != '.' && name[0] != '-' && std::ranges::all_of(name, isPlain);
}

std::vector<std::string> KeptRecording::names()
{
    std::vector<std::string> found;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator{folderOfKeptRecordings(), ignored}) {
        if (isName(entry.path().filename()))
            found.push_back(entry.path().filename());
    }
    std::ranges::sort(found);
    return found;
}

void KeptRecording::create() const
{
    std::error_code error;
    std::filesystem::create_directories(folderOfKeptRecordings(), error);
    if (error || ::mkdir(m_folder.c_str(), 0700) != 0 || ::mkfifo(signals().c_str(), 0600) != 0)
        throw Error{"cannot make " + m_folder + ": " + describeErrno(error ? error.value() : errno),
                    "name another place with --remote-dwell 'env XDG_DATA_HOME=/FOLDER dwell'"};
}

void KeptRecording::remove() const
{
    std::error_code ignored;
    std::filesystem::remove_all(m_folder, ignored);
}

} // namespace dwell
