#include "tests/bench/Bench.h"
#include "tests/bench/matrix/Matrix.h"

#include <QApplication>

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application{argc, argv};
    if (const QStringList words = QApplication::arguments().mid(1);
        words.startsWith("matrix") && words.join(' ').contains(" -"))
        return dwell::bench::runMatrix(words);
    return dwell::bench::runBenchmarks({argv + 1, argv + argc});
}
