// Mixes blocks of sound. Now and then a block has to wait for the disk. Usage: mixer [BLOCKS]
#include <dwell/dwell.h>

#include <stdlib.h>
#include <unistd.h>

enum { Voices = 64 };

static void load(int block)
{
    DWELL_ZONE("load");
    if (block % 100 == 70)
        usleep(30000);
}

static void mix(void)
{
    DWELL_ZONE("mix");
    volatile double level = 0;
    for (int sample = 0; sample < 4096 * Voices; ++sample)
        level = level / 2 + sample;
}

int main(int argc, char** argv)
{
    const long blocks = argc > 1 ? strtol(argv[1], NULL, 10) : 600;
    for (int block = 0; block < blocks; ++block) {
        DWELL_ZONE("block");
        load(block);
        mix();
    }
    return 0;
}
