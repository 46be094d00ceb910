// Threads that work in known ways. Each prints "tid cpu_ns" from its own CPU clock as the last thing it does.
//
//   threadwork KIND...    a thread for each, or the main thread for main:KIND
//
//   spin=MS       works                        sleep=MS      sleeps
//   bursts=MS     works and sleeps by turns    yield=MS      gives way all the time
//   spike=MB      the same, but frees it at once
//   pingpong=MS   it and a partner wake each other
//   idle=N        N threads that sleep; prints "ready" once they are there
//   drowsy=N      the same, but they all wake up every 10 ms
//   brief=N       N threads that come and go
//   memory=MB     touches that much memory, and leaves it for the exit to free
//   pin           confines all that follow to one CPU

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

constexpr long long Millisecond = 1'000'000;

long long readClock(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * Millisecond + time.tv_nsec;
}

long long cpuTime()
{
    return readClock(CLOCK_THREAD_CPUTIME_ID);
}

// Reading the CPU clock brings the kernel's totals up to date, which would flatter polling. So it is seldom
// read.
void spin(long long nanos)
{
    for (const long long end = cpuTime() + nanos; nanos > 0; nanos = end - cpuTime()) {
        for (const long long until = readClock(CLOCK_MONOTONIC) + nanos;
             readClock(CLOCK_MONOTONIC) < until;) {
        }
    }
}

void report()
{
    dprintf(STDOUT_FILENO, "%d %lld\n", gettid(), cpuTime());
}

void pingPong(long long nanos)
{
    int there[2];
    int back[2];
    if (pipe(there) != 0 || pipe(back) != 0)
        std::abort();
    const std::jthread partner{[&] {
        for (char ball = 0; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;) {
        }
        report();
    }};
    while (cpuTime() < nanos) {
        char ball = 0;
        for (int round = 0; round < 100; ++round) {
            if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
                std::abort();
        }
    }
    close(there[1]);
}

void* touchMemory(std::size_t bytes)
{
    auto* memory =
        static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    for (std::size_t offset = 0; offset < bytes; offset += 4096)
        memory[offset] = 1;
    return memory;
}

void work(const std::string& word)
{
    const std::string kind = word.substr(0, word.find('='));
    const long long number = std::strtoll(word.c_str() + word.find('=') + 1, nullptr, 10);
    const long long nanos = number * Millisecond;
    if (kind == "spin") {
        spin(nanos);
    } else if (kind == "sleep") {
        std::this_thread::sleep_for(std::chrono::nanoseconds{nanos});
    } else if (kind == "bursts") {
        for (; cpuTime() < nanos; usleep(1000))
            spin(Millisecond);
    } else if (kind == "yield") {
        while (cpuTime() < nanos)
            sched_yield();
    } else if (kind == "pingpong") {
        pingPong(nanos);
    } else if (kind == "idle" || kind == "drowsy") {
        const auto doze = [naps = kind == "idle" ? 1 : 60'000] {
            for (int nap = 0; nap < naps; ++nap)
                usleep(600'000'000 / naps);
        };
        for (int count = 1; count < number; ++count)
            std::thread{doze}.detach();
        dprintf(STDOUT_FILENO, "ready\n");
        doze();
    } else if (kind == "brief") {
        for (int count = 0; count < number; ++count)
            std::thread{spin, Millisecond / 2}.join();
    } else if (kind == "memory") {
        touchMemory(std::size_t(number) << 20);
    } else if (kind == "spike") {
        munmap(touchMemory(std::size_t(number) << 20), std::size_t(number) << 20);
    } else {
        std::abort();
    }
    report();
}

void pin()
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

} // namespace

int main(int argc, char** argv)
{
    std::vector<std::jthread> threads;
    for (const std::string& word : std::vector<std::string>{argv + 1, argv + argc}) {
        if (word == "pin")
            pin();
        else if (word.starts_with("main:"))
            work(word.substr(5));
        else
            threads.emplace_back(work, word);
    }
}
