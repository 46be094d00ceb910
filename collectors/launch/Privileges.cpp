#include "collectors/launch/Privileges.h"

#include "collectors/launch/ChildProcess.h"
#include "collectors/launch/Launch.h"
#include "collectors/proc/ProcFiles.h"
#include "core/base/Installation.h"

#include <iterator>
#include <sstream>

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace dwell {
namespace {

// pkexec's own statuses are also those of a command that cannot run, so the raised recorder says that it has
// begun.
constexpr int HasBegunSignal = SIGUSR1;
constexpr int DismissedStatus = 126;

constexpr std::uint64_t RecordingCapabilities =
    1ULL << CAP_SYS_ADMIN |      // perf events on every kernel, and a private tracefs
    1ULL << CAP_PERFMON |        // tracepoints
    1ULL << CAP_IPC_LOCK |       // their buffers
    1ULL << CAP_SYSLOG |         // the kernel's symbols
    1ULL << CAP_SYS_PTRACE |     // other processes' stacks and probes
    1ULL << CAP_KILL |           // the test of whether one may attach
    1ULL << CAP_DAC_READ_SEARCH; // tracefs, and other users' programs

bool wasRaised = false;

bool setCapabilities(std::uint64_t wanted)
{
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
    std::array<__user_cap_data_struct, 2> halves{};
    if (::syscall(SYS_capget, &header, halves.data()) != 0)
        return false;
    for (__user_cap_data_struct& half : halves) {
        const std::uint32_t kept = half.permitted & std::uint32_t(wanted);
        half = {.effective = kept, .permitted = kept};
        wanted >>= 32;
    }
    return ::syscall(SYS_capset, &header, halves.data()) == 0;
}

void requireStep(bool hasWorked, const std::string& step)
{
    if (!hasWorked)
        throw Error{"the raised recorder cannot " + step + ": " + describeErrno(errno),
                    "record without more detail, or with sudo"};
}

std::string readOfUser(int pid, const char* file)
{
    const std::optional<std::string> text = readFile(procPath(pid, file));
    requireStep(text.has_value(), "read " + procPath(pid, file));
    return *text;
}

std::vector<std::uint64_t> numbersInStatus(const std::string& status, const std::string& label,
                                           std::ios_base& (*base)(std::ios_base&) = std::dec)
{
    const std::size_t found = status.find('\n' + label + ':');
    if (found == std::string::npos)
        throw Error{"/proc does not show a process's " + label, "record without more detail, or with sudo"};
    const std::size_t begin = found + label.size() + 2;
    std::istringstream line{status.substr(begin, status.find('\n', begin) - begin)};
    line >> base;
    return {std::istream_iterator<std::uint64_t>{line}, {}};
}

} // namespace

int runRaised()
{
    Signals signals;
    sigset_t hasBegun;
    ::sigemptyset(&hasBegun);
    ::sigaddset(&hasBegun, HasBegunSignal);
    ::sigprocmask(SIG_BLOCK, &hasBegun, nullptr);

    // pkexec logs its arguments, so the command and its variables are not among them.
    ChildProcess recorder{
        {"pkexec", commandLinePath(), std::string{RaisedOption}, std::to_string(::getpid())},
        {.remedyIfMissing = "install the pkexec package, or use sudo in a terminal"}};
    bool wasStopped = false;
    while (!recorder.exitStatus()) {
        const auto signal = signals.waitUntil(monotonicNow() + Second);
        if (!signal || signal->number == SIGCHLD)
            continue;
        wasStopped = true;
        if (!signal->isFromTerminal)
            recorder.signal(signal->number);
    }
    sigset_t pending;
    ::sigpending(&pending);
    if (::sigismember(&pending, HasBegunSignal) == 1)
        return *recorder.exitStatus();
    if (wasStopped || recorder.exitStatus() == DismissedStatus)
        throw Error{"nothing was recorded, because the request for a password was cancelled", ""};
    throw Error{"pkexec did not give the recorder more rights",
                "it needs an administrator's password, and a desktop or terminal to ask for it"};
}

std::vector<std::string> becomeRaisedCopyOf(int pid)
{
    const std::string status = readOfUser(pid, "status");
    const auto user = uid_t(numbersInStatus(status, "Uid").at(0));
    const auto group = gid_t(numbersInStatus(status, "Gid").at(0));
    if (const char* asker = std::getenv("PKEXEC_UID"); asker == nullptr || asker != std::to_string(user))
        throw Error{"process " + std::to_string(pid) + " does not belong to the user who ran pkexec",
                    "use 'dwell record --pkexec'"};
    std::vector<std::string> words = splitAtNulls(readOfUser(pid, "cmdline"));
    if (words.size() < 2 || words[1] != "record")
        throw Error{"process " + std::to_string(pid) + " is not a recorder", "use 'dwell record --pkexec'"};
    const std::vector<std::string> variables = splitAtNulls(readOfUser(pid, "environ"));
    ::kill(pid, HasBegunSignal);

    const std::vector<std::uint64_t> numbers = numbersInStatus(status, "Groups");
    const std::vector<gid_t> groups(numbers.begin(), numbers.end());
    requireStep(::setgroups(groups.size(), groups.data()) == 0 && ::setresgid(group, group, group) == 0 &&
                    ::prctl(PR_SET_KEEPCAPS, 1) == 0 && ::setresuid(user, user, user) == 0 &&
                    (user == 0 || setCapabilities(~0ULL)),
                "become the user");
    // As the user, whom a network file system knows, but while hard limits can still be raised.
    requireStep(::chdir(procPath(pid, "cwd").c_str()) == 0, "enter the user's folder");
    for (int number = 0; number < RLIM_NLIMITS; ++number) {
        if (rlimit limit{}; ::prlimit(pid, __rlimit_resource(number), nullptr, &limit) == 0)
            ::setrlimit(__rlimit_resource(number), &limit);
    }
    wasRaised = user != 0;
    requireStep(!wasRaised || setCapabilities(RecordingCapabilities), "give up root's other rights");

    ::umask(mode_t(numbersInStatus(status, "Umask", std::oct).at(0)));
    const std::uint64_t ignored = numbersInStatus(status, "SigIgn", std::hex).at(0);
    for (int number = 1; number < NSIG; ++number) {
        // Not through glibc, which keeps two signals to itself, though its posix_spawn leaves them ignored.
        const std::array<sighandler_t, 4> action{(ignored >> (number - 1) & 1) != 0 ? SIG_IGN : SIG_DFL};
        ::syscall(SYS_rt_sigaction, number, action.data(), nullptr, sizeof ignored);
    }
    ::clearenv();
    for (const std::string& variable : variables) {
        if (const std::size_t equals = variable.find('='); equals != std::string::npos)
            ::setenv(variable.substr(0, equals).c_str(), variable.c_str() + equals + 1, 0);
    }
    return words;
}

bool isPrivileged()
{
    return wasRaised || ::geteuid() == 0;
}

bool dropRaisedCapabilities()
{
    return !wasRaised || setCapabilities(0);
}

} // namespace dwell
