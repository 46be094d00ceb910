#include "tests/support/TestRegistry.h"

#include <QApplication>
#include <QTemporaryDir>

int main(int argc, char** argv)
{
    // The tests, and the programs that they start, stay off the user's screen, settings and recordings.
    const QTemporaryDir home;
    qputenv("QT_QPA_PLATFORM", "offscreen:configfile=" DWELL_SOURCE_DIR "/tests/gui/screens.json");
    qputenv("XDG_CONFIG_HOME", home.filePath("config").toLocal8Bit());
    qputenv("XDG_DATA_HOME", home.filePath("data").toLocal8Bit());
    qputenv("XDG_RUNTIME_DIR", home.path().toLocal8Bit());

    const QApplication application{argc, argv};
    QApplication::setOrganizationName("dwell");
    QApplication::setApplicationName("dwell");
    return dwell::test::runRegisteredTests(QApplication::arguments());
}
