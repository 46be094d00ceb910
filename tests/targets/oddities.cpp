// Things that have confused profilers.
//
//   oddities names NAME...       a thread for each name works for 100 ms and prints "tid cpu_ns"
//   oddities reuse               two processes with one pid, one after the other; needs root, or exits with
//   77 oddities daemon COMMAND...   closes every descriptor, forks twice and runs the command, and exits at
//   once oddities exec COMMAND...     a thread other than the main one works for 100 ms and then runs the
//   command oddities timer               one thread sleeps on timers beside another that works, on one CPU
//   oddities self                prints what it has inherited

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

long long workFor(long long millis)
{
    for (timespec time{};;) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        if (const long long nanos = time.tv_sec * 1'000'000'000LL + time.tv_nsec; nanos >= millis * 1'000'000)
            return nanos;
    }
}

void nameThreads(char** names)
{
    for (; *names != nullptr; ++names) {
        std::thread{[names] {
            prctl(PR_SET_NAME, *names);
            dprintf(STDOUT_FILENO, "%d %lld\n", gettid(), workFor(100));
            usleep(100'000);
        }}.join();
    }
}

int reusePid()
{
    pid_t pid = 0;
    for (const long long millis : {100, 300}) {
        clone_args arguments{};
        arguments.exit_signal = SIGCHLD;
        if (pid != 0) {
            arguments.set_tid = reinterpret_cast<unsigned long>(&pid);
            arguments.set_tid_size = 1;
        }
        pid = pid_t(syscall(SYS_clone3, &arguments, sizeof arguments));
        if (pid < 0)
            return 77;
        if (pid == 0) {
            prctl(PR_SET_NAME, millis == 100 ? "first" : "second");
            workFor(millis);
            usleep(400'000);
            _exit(0);
        }
        waitpid(pid, nullptr, 0);
    }
    return 0;
}

void daemonize(char** command)
{
    if (fork() != 0)
        return;
    for (int descriptor = 0; descriptor < 1024; ++descriptor)
        close(descriptor);
    setsid();
    if (fork() == 0)
        execvp(command[0], command);
    _exit(0);
}

void sleepBesideWork()
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    std::atomic<bool> isDone{false};
    const std::jthread bystander{[&] {
        prctl(PR_SET_NAME, "bystander");
        while (!isDone) {
        }
    }};
    prctl(PR_SET_NAME, "sleeper");
    for (int round = 0; round < 50; ++round)
        usleep(1000);
    isDone = true;
    // Leaves without waiting for the other thread, which would then really be its waker.
    _exit(0);
}

void describeSelf()
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, nullptr, &blocked);
    for (int number = 1; number < SIGRTMIN; ++number) {
        struct sigaction action{};
        sigaction(number, nullptr, &action);
        std::printf("signal %d: blocked %d, ignored %d\n", number, sigismember(&blocked, number),
                    action.sa_handler == SIG_IGN ? 1 : 0);
    }
    for (const auto resource : {RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_STACK, RLIMIT_CORE}) {
        rlimit limit{};
        getrlimit(resource, &limit);
        std::printf("limit %d: %llu\n", int(resource), static_cast<unsigned long long>(limit.rlim_cur));
    }
    for (int stream = 0; stream < 3; ++stream)
        std::printf("stream %d: flags %d\n", stream, fcntl(stream, F_GETFL));
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (const std::string text = *variable; !text.starts_with("DWELL_") && !text.starts_with("_="))
            std::puts(*variable);
    }
}

} // namespace

int main(int argc, char** argv)
{
    const std::string kind = argc > 1 ? argv[1] : "";
    if (kind == "reuse")
        return reusePid();
    if (kind == "names") {
        nameThreads(argv + 2);
    } else if (kind == "daemon") {
        daemonize(argv + 2);
    } else if (kind == "exec") {
        std::thread{[argv] {
            workFor(100);
            execvp(argv[2], argv + 2);
        }}.join();
    } else if (kind == "timer") {
        sleepBesideWork();
    } else {
        describeSelf();
    }
}
