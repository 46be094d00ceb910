#pragma once

#include <string>
#include <vector>

namespace dwell {

// A folder on the recorded machine that holds a recording until it has arrived at the user's.
class KeptRecording {
public:
    // Throws Error for a name that `isName` refuses.
    explicit KeptRecording(const std::string& name);

    // Safe both as a file name and in any shell.
    static bool isName(const std::string& name);
    static std::vector<std::string> names();

    const std::string& name() const { return m_name; }
    const std::string& folder() const { return m_folder; }
    // The words for `dwell record`, until it is started.
    std::string request() const { return m_folder + "/request"; }
    std::string config() const { return m_folder + "/config"; }
    // A named pipe, with a reader for as long as the recorder runs. Each byte is a signal for it.
    std::string signals() const { return m_folder + "/signals"; }
    std::string startTime() const { return m_folder + "/start"; }
    std::string session() const { return m_folder + "/session.dwell"; }
    // What the command printed after the connection was lost.
    std::string output() const { return m_folder + "/output"; }
    std::string exitStatus() const { return m_folder + "/status"; }

    // Throws Error.
    void create() const;
    void remove() const;

private:
    std::string m_name;
    std::string m_folder;
};

} // namespace dwell
