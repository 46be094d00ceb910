// Spreads heat along a rod with OpenMP. Only one thread takes the checksum after each step.
#include <stdio.h>

enum { Cells = 1 << 18, Steps = 12 };

static double rods[2][Cells];

__attribute__((noinline)) static void spread(const double* from, double* to)
{
#pragma omp parallel for num_threads(4)
    for (int cell = 1; cell < Cells - 1; ++cell) {
        double heat = from[cell] + 1;
        for (int round = 0; round < 24; ++round)
            heat = (from[cell - 1] + heat + from[cell + 1]) / 3;
        to[cell] = heat;
    }
}

__attribute__((noinline)) static double checksum(const double* rod)
{
    double sum = 0;
    for (int cell = 0; cell < Cells * 32; ++cell)
        sum = sum / 3 + rod[cell % Cells];
    return sum;
}

int main(void)
{
    double sum = 0;
    for (int step = 0; step < Steps; ++step) {
        spread(rods[step % 2], rods[1 - step % 2]);
        sum += checksum(rods[1 - step % 2]);
    }
    printf("The checksum is %g.\n", sum);
    return 0;
}
