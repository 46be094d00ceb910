#include "collectors/import/Formats.h"
#include "collectors/import/TemporaryFile.h"
#include "collectors/import/TraceInput.h"
#include "collectors/import/perf/PerfScript.h"
#include "collectors/import/perf/Words.h"
#include "core/base/Error.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <csignal>

#include <fcntl.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

namespace dwell {
namespace {

constexpr std::string_view Magic = "PERFILE2";

struct FileHeader {
    struct Section {
        std::uint64_t offset;
        std::uint64_t size;
    };

    std::array<char, Magic.size()> magic;
    std::uint64_t size;
    std::uint64_t attributeSize;
    Section attributes;
    Section data;
    Section eventTypes;
    std::array<std::uint64_t, 4> features; // a bit for each section that follows the data
};

// perf refuses a file that is cut short, or whose recorder was killed before it had finished the header. This
// makes a copy that ends with the last whole record.
FileDescriptor mendedCopy(TraceInput& input, int file)
{
    FileHeader header{};
    struct stat status{};
    if (readAt(file, 0, &header, sizeof header) != sizeof header ||
        std::string_view{header.magic.data(), Magic.size()} != Magic || header.size != sizeof header ||
        ::fstat(file, &status) != 0)
        return {};
    const auto size = std::uint64_t(status.st_size);
    if (header.data.offset < sizeof header ||
        header.data.offset > std::min<std::uint64_t>(size, TraceInput::LongestLine) ||
        (header.data.size != 0 && header.data.size <= size - header.data.offset))
        return {};

    TemporaryFile copy;
    std::string batch;
    for (std::size_t length = header.data.offset;
         length >= sizeof(perf_event_header) && input.peek(length).size() >= length;) {
        batch += input.peek(length).substr(0, length);
        input.skip(length);
        perf_event_header record{};
        input.peek(sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
        length = record.size;
        if (batch.size() > TraceFormat::StartBytes) {
            copy.append(batch.data(), batch.size());
            batch.clear();
        }
    }
    copy.append(batch.data(), batch.size());
    header.data.size = std::uint64_t(copy.size()) - header.data.offset;
    header.features = {};
    FileDescriptor mended = copy.release();
    if (::pwrite(mended.get(), &header, sizeof header, 0) != sizeof header)
        throw Error{"cannot write a temporary file: " + describeErrno(errno),
                    "set TMPDIR to a folder with room"};
    return mended;
}

// Runs `perf script` on an open file, and ends it with all that it started if it is not waited for.
class PerfProcess {
public:
    PerfProcess(int file, const std::string& name)
    {
        std::array<int, 2> ends{};
        if (!m_errors || ::pipe2(ends.data(), O_CLOEXEC) != 0)
            throw Error{"cannot start perf: " + describeErrno(errno), "raise the limit on open files"};
        m_output = FileDescriptor{ends[0]};
        const FileDescriptor childEnd{ends[1]};
        if (const int error = spawn(file, childEnd.get()); error != 0)
            throw Error{fmt::format("{} is a perf.data file, and perf is needed to read it: {}", name,
                                    error == ENOENT ? "it is not installed" : describeErrno(error)),
                        "install linux-perf, or run 'perf script --header > FILE' where it was recorded and "
                        "import that"};
    }
    PerfProcess(const PerfProcess&) = delete;
    ~PerfProcess()
    {
        if (m_pid == 0)
            return;
        ::kill(-m_pid, SIGKILL);
        wait();
    }

    std::string outputPath() const { return fmt::format("/proc/self/fd/{}", m_output.get()); }

    // Returns what it complained of, if it failed.
    std::optional<std::string> wait()
    {
        int status = 0;
        while (::waitpid(m_pid, &status, 0) < 0 && errno == EINTR) {
        }
        m_pid = 0;
        if (status == 0)
            return std::nullopt;
        constexpr std::size_t Longest = 400;
        std::string text(Longest, ' ');
        text.resize(readAt(m_errors.get(),
                           std::max<off_t>(::lseek(m_errors.get(), 0, SEEK_END) - off_t{Longest}, 0),
                           text.data(), Longest));
        std::ranges::replace(text, '\n', ' ');
        if (WIFSIGNALED(status))
            return fmt::format("it was ended by signal {}", WTERMSIG(status));
        return eventtext::trimmed(text).empty() ? fmt::format("it exited with status {}", WEXITSTATUS(status))
                                                : toPrintable(eventtext::trimmed(text));
    }

private:
    int spawn(int file, int output)
    {
        // The file goes by its descriptor, so that its name cannot be taken for an option.
        constexpr std::array Words{"perf",
                                   "--no-pager",
                                   "script",
                                   "--input",
                                   "/proc/self/fd/3",
                                   "--header",
                                   "--ns",
                                   "--show-lost-events",
                                   "--fields",
                                   "+pid,+ip,+sym,+dso",
                                   static_cast<const char*>(nullptr)};
        std::vector<const char*> variables{"DEBUGINFOD_URLS=", "LC_ALL=C"};
        for (char** variable = environ; *variable != nullptr; ++variable) {
            if (const std::string_view text{*variable};
                !text.starts_with("DEBUGINFOD_URLS=") && !text.starts_with("LC_ALL="))
                variables.push_back(*variable);
        }
        variables.push_back(nullptr);

        posix_spawn_file_actions_t actions;
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        ::posix_spawn_file_actions_adddup2(&actions, m_errors.get(), STDERR_FILENO);
        ::posix_spawn_file_actions_adddup2(&actions, file, 3);
        ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawnattr_t attributes;
        ::posix_spawnattr_init(&attributes);
        ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
        const int error =
            ::posix_spawnp(&m_pid, Words[0], &actions, &attributes, const_cast<char* const*>(Words.data()),
                           const_cast<char* const*>(variables.data()));
        ::posix_spawnattr_destroy(&attributes);
        ::posix_spawn_file_actions_destroy(&actions);
        return error;
    }

    FileDescriptor m_errors{::memfd_create("perf-errors", MFD_CLOEXEC)};
    FileDescriptor m_output;
    pid_t m_pid = 0;
};

} // namespace

// The file that `perf record` writes. The installed perf turns it into text.
bool isPerfData(std::string_view start)
{
    return start.starts_with(Magic) || start.starts_with("2ELIFREP");
}

void importPerfData(TraceInput& input, ImportContext& context)
{
    input.beginStage(0);
    const int file = input.plainFile();
    const FileDescriptor mended = mendedCopy(input, file);
    if (mended)
        context.markCut();

    PerfProcess perf{mended ? mended.get() : file, input.name()};
    PerfScript script{context};
    input.beginStage(PerfScript::ReadingShare);
    TraceInput text{perf.outputPath(), input.stopToken(), [&](auto) { input.report(script.shareOfTime()); }};
    script.read(text);
    const std::optional<std::string> complaint = perf.wait();
    script.finish(input);
    if (!complaint)
        return;
    if (!context.hasEvents())
        throw Error{fmt::format("perf cannot read {}: {}", input.name(), *complaint),
                    "run 'perf script --header > FILE' as the user who recorded it, on that machine, and "
                    "import that"};
    context.markCut();
    context.session().addNote(fmt::format("perf stopped before the end of the file: {}.", *complaint));
}

} // namespace dwell
