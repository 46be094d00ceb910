#include "tests/support/Tracee.h"

#include "collectors/symbols/elf/Fields.h"
#include "core/base/FileDescriptor.h"

#include <csignal>

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

namespace dwell::test {

Tracee::Tracee(const QStringList& command)
{
    std::vector<std::string> words;
    for (const QString& word : command)
        words.push_back(word.toStdString());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    m_pid = ::fork();
    if (m_pid == 0) {
        ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
        ::ptrace(PTRACE_TRACEME, 0, 0, 0);
        ::execv(arguments[0], arguments.data());
        ::_exit(127);
    }
    if (!waitForStop())
        throw std::runtime_error{"cannot trace " + words.front()};
    ::ptrace(PTRACE_SETOPTIONS, m_pid, 0, PTRACE_O_EXITKILL);
}

Tracee::~Tracee()
{
    if (WIFSTOPPED(m_status)) {
        ::kill(m_pid, SIGKILL);
        waitForStop();
    }
}

bool Tracee::waitForStop()
{
    while (::waitpid(m_pid, &m_status, 0) < 0 && errno == EINTR) {
    }
    return WIFSTOPPED(m_status);
}

std::string Tracee::maps() const
{
    return readFile("/proc/" + std::to_string(m_pid) + "/maps").value_or("");
}

StoppedStack Tracee::stack(std::size_t size) const
{
    std::array<std::uint64_t, 34> words{};
    iovec target{words.data(), sizeof words};
    ::ptrace(PTRACE_GETREGSET, m_pid, NT_PRSTATUS, &target);
    // Where user_regs_struct has each DWARF register. On arm64 the orders agree.
    constexpr std::array<unsigned, 17> X86Places = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    constexpr RegisterRoles Roles = rolesOf(OwnArchitecture);
    StoppedStack stopped{.memory = std::vector<std::byte>(size)};
    for (unsigned number = 0; number <= Roles.pc; ++number)
        stopped.registers.set(number,
                              words[OwnArchitecture == Architecture::X86_64 ? X86Places[number] : number]);
    target = {stopped.memory.data(), size};
    const iovec source{reinterpret_cast<void*>(stopped.registers.values[Roles.sp]), size};
    stopped.memory.resize(
        std::size_t(std::max<ssize_t>(::process_vm_readv(m_pid, &target, 1, &source, 1, 0), 0)));
    return stopped;
}

bool Tracee::step()
{
    return ::ptrace(PTRACE_SINGLESTEP, m_pid, 0, 0) == 0 && waitForStop();
}

bool Tracee::runToTrap()
{
    for (long signal = 0; ::ptrace(PTRACE_CONT, m_pid, 0, signal) == 0 && waitForStop();) {
        signal = WSTOPSIG(m_status);
        if (signal == SIGTRAP)
            return true;
    }
    return false;
}

bool Tracee::runBriefly()
{

    ::ptrace(PTRACE_CONT, m_pid, 0, 0);
    ::usleep(200);
    return ::kill(m_pid, SIGSTOP) == 0 && waitForStop();
}

std::vector<StoppedStack> Tracee::sample(std::size_t count)
{
    // On a busy machine it may not have run at all.
    std::vector<StoppedStack> stacks;
    while (stacks.size() < count && runBriefly()) {
        StoppedStack stopped = stack();
        if (stacks.empty() || stopped.registers.values != stacks.back().registers.values)
            stacks.push_back(std::move(stopped));
    }
    return stacks;
}

LibdwUnwinder::LibdwUnwinder(int pid) : m_pid{pid}
{
    static constexpr Dwfl_Callbacks Files{.find_elf = dwfl_linux_proc_find_elf,
                                          .find_debuginfo = [](auto...) { return -1; }};
    static constexpr Dwfl_Thread_Callbacks Threads{
        .next_thread = [](auto...) { return 0; },
        .get_thread =
            [](Dwfl*, pid_t, void* self, void** thread) {
                *thread = self;
                return true;
            },
        .memory_read =
            [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* self) {
                const StoppedStack& stack = *static_cast<LibdwUnwinder*>(self)->m_stack;
                const auto found = fieldIfAt<Dwarf_Word>(
                    stack.memory, address - stack.registers.values[rolesOf(OwnArchitecture).sp]);
                *word = found.value_or(0);
                return found.has_value();
            },
        .set_initial_registers =
            [](Dwfl_Thread* thread, void* self) {
                const auto& values = static_cast<LibdwUnwinder*>(self)->m_stack->registers.values;
                constexpr unsigned Pc = rolesOf(OwnArchitecture).pc;
                dwfl_thread_state_register_pc(thread, values[Pc]);
                return dwfl_thread_state_registers(thread, 0, Pc, values.data());
            }};
    m_session = dwfl_begin(&Files);
    if (dwfl_linux_proc_report(m_session, pid) != 0 || dwfl_report_end(m_session, nullptr, nullptr) != 0 ||
        !dwfl_attach_state(m_session, nullptr, pid, &Threads, this))
        throw std::runtime_error{dwfl_errmsg(-1)};
}

LibdwUnwinder::~LibdwUnwinder()
{
    dwfl_end(m_session);
}

std::vector<std::uint64_t> LibdwUnwinder::unwind(const StoppedStack& stack)
{
    m_stack = &stack;
    std::vector<std::uint64_t> addresses;
    const auto add = [](Dwfl_Frame* frame, void* opaque) -> int {
        auto& all = *static_cast<std::vector<std::uint64_t>*>(opaque);
        Dwarf_Addr address = 0;
        dwfl_frame_pc(frame, &address, nullptr);
        all.push_back(address);
        return all.size() < 4096 ? DWARF_CB_OK : DWARF_CB_ABORT;
    };
    dwfl_getthread_frames(m_session, m_pid, add, &addresses);
    return addresses;
}

QList<QStringList> busyDebianPrograms()
{
    return {
        {"/usr/bin/xz", "-c", "/dev/urandom"},
        {"/usr/bin/sqlite3", ":memory:",
         "CREATE TABLE t (a PRIMARY KEY, b); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
         "INSERT INTO t SELECT hex(randomblob(8)), i FROM n"},
        {"/usr/bin/python3", "-c",
         "import json\nwhile True: sorted(json.loads(json.dumps([*range(999)])), key=str)"}};
}

} // namespace dwell::test
