#include "tests/bench/Bench.h"

#include <QApplication>

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application{argc, argv};
    return dwell::bench::runBenchmarks({argv + 1, argv + argc});
}
