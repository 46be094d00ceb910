#include "collectors/symbols/elf/MappedFile.h"

#include "collectors/proc/ProcFiles.h"

#include <array>
#include <csignal>
#include <filesystem>
#include <mutex>

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace dwell {
namespace {

constexpr int MostDescriptors = 256;
// The headers and the build id, which tell most changes where there is no descriptor to ask.
constexpr std::size_t HeadSize = 1024;

struct Guard {
    std::atomic<std::byte*> begin;
    std::atomic<std::size_t> size;
};

std::array<Guard, 32768> guards;
std::atomic<int> descriptorCount;
struct sigaction earlierAction;
std::uintptr_t pageSize;

void onBusError(int number, siginfo_t* info, void*)
{
    const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
    for (const Guard& guard : guards) {
        const auto begin = reinterpret_cast<std::uintptr_t>(guard.begin.load());
        if (begin != 0 && address - begin < guard.size &&
            ::mmap(reinterpret_cast<void*>(address & -pageSize), pageSize, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    ::sigaction(number, &earlierAction, nullptr);
    ::raise(number);
}

std::atomic<std::byte*>* guard(std::span<std::byte> pages)
{
    static std::mutex mutex;
    const std::lock_guard lock{mutex};
    if (pageSize == 0) {
        pageSize = std::uintptr_t(::getpagesize());
        struct sigaction action{};
        action.sa_sigaction = onBusError;
        action.sa_flags = SA_SIGINFO;
        ::sigaction(SIGBUS, &action, &earlierAction);
    }
    const auto free = std::ranges::find_if(guards, [](const Guard& each) { return each.begin == nullptr; });
    if (free == guards.end())
        return nullptr;
    free->size = pages.size();
    free->begin = pages.data();
    return &free->begin;
}

std::unique_ptr<MappedFile> mapPages(std::size_t size, int descriptor)
{
    void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0), descriptor, 0);
    return pages == MAP_FAILED
               ? nullptr
               : std::make_unique<MappedFile>(std::span{static_cast<std::byte*>(pages), size});
}

int locate(const std::string& path, const FileDescriptor* root, int flags)
{
    if (root == nullptr)
        return ::open(path.c_str(), flags);
    const open_how how{.flags = unsigned(flags), .resolve = RESOLVE_IN_ROOT};
    const int found = int(::syscall(SYS_openat2, root->get(), path.c_str(), &how, sizeof how));
    // Kernels before 5.6 lack that call, and some containers refuse it.
    if (found < 0 && (errno == ENOSYS || errno == EPERM))
        return ::openat(root->get(), ("./" + path).c_str(), flags);
    return found;
}

std::string linkTo(const FileDescriptor& file)
{
    return "/proc/self/fd/" + std::to_string(file.get());
}

} // namespace

FileDescriptor openRegularFile(const std::string& path, const FileDescriptor* root, Links links)
{
    // O_PATH finds the file without opening it.
    const FileDescriptor found{
        locate(path, root, O_PATH | O_CLOEXEC | (links == Links::Follow ? 0 : O_NOFOLLOW))};
    struct stat status{};
    if (!found || ::fstat(found.get(), &status) != 0 || !S_ISREG(status.st_mode))
        return {};
    return FileDescriptor{::open(linkTo(found).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
}

std::string pathOf(const FileDescriptor& file)
{
    std::error_code unknown;
    return std::filesystem::read_symlink(linkTo(file), unknown);
}

std::unique_ptr<MappedFile> MappedFile::map(const FileDescriptor& file)
{
    struct stat status{};
    if (::fstat(file.get(), &status) != 0)
        return nullptr;
    auto mapped = mapPages(std::size_t(status.st_size), file.get());
    if (mapped)
        mapped->m_guard = guard(mapped->m_bytes);
    if (!mapped || mapped->m_guard == nullptr)
        return nullptr;
    mapped->m_modified = status.st_mtim;
    FileDescriptor kept{descriptorCount < MostDescriptors ? ::fcntl(file.get(), F_DUPFD_CLOEXEC, 0) : -1};
    if (kept && mayKeep(kept)) {
        mapped->m_descriptor = std::move(kept);
        ++descriptorCount;
    } else {
        mapped->m_head = asText(partOf(mapped->m_bytes, 0, HeadSize));
    }
    return mapped;
}

std::unique_ptr<MappedFile> MappedFile::copy(ByteSpan bytes)
{
    auto mapped = mapPages(bytes.size(), -1);
    if (mapped)
        std::ranges::copy(bytes, mapped->m_bytes.begin());
    return mapped;
}

MappedFile::~MappedFile()
{
    if (m_descriptor)
        --descriptorCount;
    if (m_guard != nullptr)
        *m_guard = nullptr;
    ::munmap(m_bytes.data(), m_bytes.size());
}

bool MappedFile::hasChanged() const
{
    struct stat status{};
    if (!m_descriptor || ::fstat(m_descriptor.get(), &status) != 0)
        return !asText(m_bytes).starts_with(m_head);
    return std::size_t(status.st_size) != m_bytes.size() || status.st_mtim.tv_sec != m_modified.tv_sec ||
           status.st_mtim.tv_nsec != m_modified.tv_nsec;
}

} // namespace dwell
