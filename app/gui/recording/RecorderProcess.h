#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dwell {

// A `dwell` that outlives the window: it has a process session of its own, and its output goes to a file,
// since a pipe would kill the target once nobody read it.
class RecorderProcess {
public:
    // Throws Error.
    RecorderProcess(std::vector<std::string> arguments, const std::string& outputPath);
    RecorderProcess(const RecorderProcess&) = delete;
    // Leaves it running.
    ~RecorderProcess();

    // Unset while it runs; 128 + signal if it was killed.
    std::optional<int> exitStatus();
    void stop();

private:
    int m_pid = 0;
    std::optional<int> m_exitStatus;
};

} // namespace dwell
