// A program instrumented for Tracy. Its argument picks what it does.
#include <tracy/Tracy.hpp>
#include <tracy/TracyC.h>

#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

namespace {

bool isCountingNew = false;

void unnamed()
{
    ZoneScoped;
}

void annotate()
{
    tracy::SetThreadName("a name longer than the kernel keeps");
    unnamed();
    ZoneNamedN(outer, "outer", true);
    {
        ZoneScopedNC("inner", tracy::Color::SteelBlue);
        ZoneText("first, and no more", 5);
        ZoneTextF("%s %d", "second", 2);
        ZoneTextV(outer, "from inside", 11);
        ZoneValueV(outer, 7);
        ZoneValue(42);
    }
    {
        ZoneScopedN("old name");
        ZoneNameF("name %d", 2);
        ZoneNamedN(inactive, "inactive", false);
        ZoneTextV(inactive, "lost", 4);
        ZoneTransientN(passing, std::string{"passing"}.c_str(), !ZoneIsActiveV(inactive) && ZoneIsActive);
    }
    {
        ZoneScopedN("long");
        const std::string text = std::string(60'000, 'x') + "end";
        ZoneText(text.data(), text.size());
        TracyMessage(text.data(), text.size());
    }
    TracyMessage("sized, and no more", 5);
    TracyMessageL("literal");

    static const ___tracy_source_location_data location{"bound", "annotate", __FILE__, __LINE__, 0};
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&location, 1));
    ___tracy_emit_zone_end(
        ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc_name(1, "", 0, "f", 1, "made up", 4, 0), 1));
}

void forget()
{
    TracyCZoneN(context, "forgotten", 1)
}

void endElsewhere(TracyCZoneCtx context)
{
    ZoneScopedN("elsewhere");
    TracyCZoneEnd(context);
    ZoneNamedN(inside, "inside elsewhere", true);
}

void careless()
{
    TracyCZoneN(outer, "outer", 1);
    forget();
    TracyCZoneEnd(outer);

    TracyCZoneN(next, "next", 1);
    TracyCZoneEnd(outer);
    TracyCZoneN(inactive, "inactive", 0);
    TracyCZoneEnd(inactive);
    std::thread{endElsewhere, next}.join();
    unnamed();
    TracyCZoneEnd(next);
}

void recurse(int levels)
{
    TracyCZoneN(context, "recursive", 1);
    if (levels > 1)
        recurse(levels - 1);
    TracyCZoneEnd(context);
}

void forgetOften()
{
    for (int round = 0; round < 2000; ++round) {
        forget();
        unnamed();
    }
}

void nameWithoutEnd()
{
    for (int round = 0; round < 5000; ++round) {
        ZoneScopedN("renamed");
        ZoneNameF("%01000d", round);
    }
    ZoneScopedN("late literal");
}

void mark()
{
    for (int round = 0; round < 4; ++round) {
        FrameMark;
        const std::string name = "audio";
        FrameMarkNamed(name.c_str());
        FrameMarkStart("job");
        TracyPlot("level", int64_t{round});
        TracyCFrameMarkEnd("job") ZoneScopedN("between jobs");
    }
    FrameMarkEnd("job");
    TracyPlotConfig("level", tracy::PlotFormatType::Percentage, true, false, 0);
}

// Each block is freed by another thread, which then allocates the same address itself.
void allocate()
{
    static char blocks[3];
    TracyFree(&blocks[2]);
    TracyAllocN(&blocks[0], 10, "arena");
    TracyAllocN(&blocks[1], 20, "arena");
    TracyMemoryDiscard("arena");

    TracyAllocN(&blocks[0], 100, "relay");
    std::atomic<int> turn{0};
    const auto relay = [&](int first) {
        for (int round = first; round < 2000; round += 2) {
            while (turn != round)
                std::this_thread::yield();
            TracyFreeN(&blocks[0], "relay");
            TracyAllocN(&blocks[0], 100, "relay");
            ++turn;
        }
    };
    std::thread other{relay, 1};
    relay(0);
    other.join();

    isCountingNew = true;
    operator delete(operator new(1234));
    isCountingNew = false;
}

TracyLockable(std::mutex, global);

void lock()
{
    const auto contend = [] {
        for (int round = 0; round < 1000; ++round)
            const std::lock_guard<LockableBase(std::mutex)> guard{global};
    };
    std::thread other{contend};
    contend();
    other.join();

    // Hand over hand, so the holds do not nest.
    TracyLockableN(std::recursive_mutex, first, "recursive");
    TracySharedLockable(std::shared_mutex, second);
    LockableName(second, "table of", 5);
    first.lock();
    first.lock();
    second.lock_shared();
    std::thread{[&] {
        const std::shared_lock reader{second};
        if (first.try_lock())
            std::abort();
    }}.join();
    first.unlock();
    first.unlock();
    second.unlock_shared();
    if (second.try_lock())
        second.unlock();

    TracyCLockCtx plain = nullptr;
    TracyCLockAnnounce(plain);
    TracyCLockBeforeLock(plain);
    TracyCLockAfterLock(plain);
    TracyCLockAfterUnlock(plain);
    TracyCLockAfterTryLock(plain, 0);
    TracyCLockTerminate(plain);
}

// A zone before main.
const bool isEarly = (unnamed(), true);

} // namespace

void* operator new(std::size_t size)
{
    void* block = std::malloc(size);
    if (isCountingNew)
        TracyAlloc(block, size);
    return block;
}

void operator delete(void* block) noexcept
{
    if (isCountingNew)
        TracyFree(block);
    std::free(block);
}

void operator delete(void* block, std::size_t) noexcept
{
    operator delete(block);
}

int main(int argc, char** argv)
{
    const std::pair<std::string, void (*)()> modes[] = {{"annotate", annotate},
                                                        {"careless", careless},
                                                        {"recurse", [] { recurse(200); }},
                                                        {"forget", forgetOften},
                                                        {"names", nameWithoutEnd},
                                                        {"mark", mark},
                                                        {"allocate", allocate},
                                                        {"lock", lock}};
    for (const auto& [name, run] : modes) {
        if (isEarly && argc == 2 && name == argv[1]) {
            run();
            return 0;
        }
    }
    return 2;
}
