#include <dwell/dwell.h>

#include <dlfcn.h>

namespace {

struct Early {
    Early() noexcept { DWELL_ZONE("constructor"); }
} early;

void fail()
{
    DWELL_ZONE("throwing");
    throw 1;
}

} // namespace

// Loads the plug-in that the argument names, twice.
int main(int argc, char** argv)
{
    DWELL_THREAD_NAME("consumer");
    for (int round = 0; argc > 1 && round < 2; ++round) {
        DWELL_ZONE("round");
        DWELL_ZONE_TAG("loaded");
        DWELL_COUNT("plugin", "loads", round, 1);
        DWELL_REQUEST_BEGIN("load", round, argv);
        void* plugin = dlopen(argv[1], RTLD_NOW);
        reinterpret_cast<void (*)(int)>(dlsym(plugin, "decode"))(round);
        dlclose(plugin);
    }
    try {
        fail();
    } catch (int) {
        DWELL_ZONE_BEGIN("caught");
        DWELL_ZONE_END();
    }
}
