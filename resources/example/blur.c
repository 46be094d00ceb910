// Blurs a picture, with no instrumentation. Nearly all of its time goes to one line. Usage: blur [PASSES]
#include <stdio.h>
#include <stdlib.h>

enum { Size = 512, Radius = 12 };

static unsigned char picture[Size][Size];
static unsigned char blurred[Size][Size];

__attribute__((noinline)) static void paint(int seed)
{
    for (int y = 0; y < Size; ++y) {
        for (int x = 0; x < Size; ++x)
            picture[y][x] = (unsigned char)(x * y + seed);
    }
}

__attribute__((noinline)) static void blur(void)
{
    for (int y = 0; y < Size; ++y) {
        for (int x = Radius; x < Size - Radius; ++x) {
            double sum = 0;
            for (int offset = -Radius; offset <= Radius; ++offset)
                sum += (picture[y][x + offset] - sum) / (2 + abs(offset));
            blurred[y][x] = (unsigned char)sum;
        }
    }
}

int main(int argc, char** argv)
{
    const long passes = argc > 1 ? strtol(argv[1], NULL, 10) : 40;
    for (int pass = 0; pass < passes; ++pass) {
        paint(pass);
        blur();
    }
    printf("The centre is %d.\n", blurred[Size / 2][Size / 2]);
    return 0;
}
