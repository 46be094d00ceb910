#include "tests/support/Errors.h"
#include "tests/support/Programs.h"
#include "tests/support/TestRegistry.h"

#include <QDir>
#include <QTemporaryDir>
#include <QTest>

using namespace dwell::test;

// Installs the build, moves the installation, and uses it as a user's project would.
class InstallTest : public QObject {
    Q_OBJECT

    // The script runs in the temporary folder, with the consumer's sources in $1.
    Outcome shell(const QString& script) const
    {
        const QString setUp = R"sh(cd "$2" && export PKG_CONFIG_PATH="$PWD/moved/lib/pkgconfig" &&
            strict="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror" && )sh";
        return run("sh", {"-ec", setUp + script, "sh", QString{DWELL_SOURCE_DIR} + "/tests/consumer",
                          m_folder.path()});
    }

    void checkConsumer(const QString& command)
    {
        const Outcome outcome = shell("moved/bin/dwell record -f -o a.dwell -- " + command);
        QVERIFY2(outcome.status == 0, outcome.errors);
        const QString session = m_folder.filePath("a.dwell");
        for (const char* name : {"constructor", "throwing", "caught"})
            QCOMPARE(rowWhere(reportRows(session, "zones", {"--thread", "consumer"}), "name", name)["count"],
                     1);
        // The tag reaches the plug-in's zones only if they nest in the executable's.
        if (command.endsWith(".so"))
            QCOMPARE(rowWhere(reportRows(session, "zones", {"--tag", "loaded"}), "name", "decode")["count"],
                     4);
    }

    void checkInstrumented(const QString& program)
    {
        const Outcome outcome = shell("moved/bin/dwell record -f -o a.dwell -- " + program);
        QVERIFY2(outcome.output == "1 1 1 1 1", outcome.output + outcome.errors);
        const QJsonArray rows = reportRows(m_folder.filePath("a.dwell"), "zones", {"--thread", "speaker"});
        for (const char* name : {"c zone", "c++ zone", "by hand", "time stats", "timer class"})
            QCOMPARE(rowWhere(rows, "name", name)["count"], 1);
    }

    QTemporaryDir m_folder;

private slots:
    void initTestCase()
    {
        const QString build = QCoreApplication::applicationDirPath() + "/..";
        const Outcome outcome = run("cmake", {"--install", build, "--prefix", m_folder.filePath("prefix")});
        QVERIFY2(outcome.status == 0, outcome.errors);
        QVERIFY(QDir{m_folder.path()}.rename("prefix", "moved"));
    }

    void linksThroughPkgConfig()
    {
        const Outcome outcome = shell(
            R"sh(cc -std=c11 $strict -shared -fPIC "$1/plugin.c" -o plugin.so $(pkg-config --cflags --libs dwell)
            c++ -std=c++11 $strict -Wold-style-cast -O2 "$1/main.cpp" -o dynamic $(pkg-config --cflags --libs dwell)
            c++ -static "$1/main.cpp" -o static $(pkg-config --static --cflags --libs dwell))sh");
        QVERIFY2(outcome.status == 0, outcome.errors);
        checkConsumer("./dynamic ./plugin.so");
        checkConsumer("./static");
    }

    void linksThroughCMake()
    {
        const Outcome outcome =
            shell(R"sh(cmake -S "$1" -B b -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" && cmake --build b)sh");
        QVERIFY2(outcome.status == 0, outcome.output + outcome.errors);
        checkConsumer("b/consumer b/libconsumer-plugin.so");
    }

    void linksThroughFetchContent()
    {
        // A repository of its own, so that changes which are not committed yet count.
        const Outcome outcome =
            shell(R"sh(mkdir -p repository/collectors && cp "$1/../../CMakeLists.txt" repository
            cp -r "$1/../../collectors/probe" repository/collectors
            (cd repository && git init -q -b main && git add . &&
                git -c user.name=Test -c user.email=test@example.org -c commit.gpgSign=false commit -qm Probe)
            cmake -S "$1" -B fetched -G Ninja -DDWELL_URL="$PWD/repository" -DDWELL_PROGRAM="$PWD/moved/bin/dwell"
            cmake --build fetched --target consumer consumer-plugin
            ! grep -i 'qt6\|sqlite' fetched/CMakeCache.txt)sh");
        QVERIFY2(outcome.status == 0, outcome.output + outcome.errors);
        checkConsumer("fetched/consumer fetched/libconsumer-plugin.so");
    }

    void completesInBash()
    {
        const auto offered = [this](const QStringList& words) {
            const char* script = R"sh(. "$0/share/bash-completion/completions/dwell"
                COMP_WORDS=(dwell "$@") COMP_CWORD=$#
                _dwell "$0/bin/dwell" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
                printf %s "${COMPREPLY[*]}")sh";
            return run("bash", QStringList{"-c", script, m_folder.filePath("moved")} + words).output;
        };
        QCOMPARE(offered({"rec"}), "record");
        QCOMPARE(offered({"record", "--no-s"}), "--no-stacks");
        QCOMPARE(offered({"record", "--level", "s"}), "switches");
        QCOMPARE(offered({"record", "-o", ""}), "");
        QCOMPARE(offered({"record", "--", "xz", "--no-s"}), "");
        QCOMPARE(offered({"report", "a.dwell", "freq"}), "frequency frequency_changes");
    }

    void hasAManPage()
    {
        const Outcome page = shell("MANWIDTH=120 man --warnings -l moved/share/man/man1/dwell.1.gz");
        QCOMPARE(page.errors, "");
        for (const char* text : {"dwell record", "dwell fetch", "--no-stacks", "Leave out call stacks"})
            DWELL_CONTAINS(page.output, text);
    }

    void makesPackagesThatNeedOnlyWhatTheyUse()
    {
        if (!QFile::exists(m_folder.filePath("moved/bin/dwell-gui")))
            QSKIP("the window is not built");
        const Outcome made = shell("cpack -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd -B packages --config '" +
                                   QCoreApplication::applicationDirPath() + R"sh(/../CPackConfig.cmake'
            for package in packages/dwell*.deb; do dpkg-deb -x $package unpacked; done
            desktop-file-validate unpacked/usr/share/applications/dwell.desktop
            update-mime-database unpacked/usr/share/mime && grep -F 'x-dwell-session:*.dwell' unpacked/usr/share/mime/globs2
            unpacked/usr/bin/dwell record -o packaged.dwell unpacked/usr/libexec/dwell/dwell-example 20
            unpacked/usr/bin/dwell chart packaged.dwell timeline -o packaged.png)sh");
        QVERIFY2(made.status == 0, made.output + made.errors);
        const auto needsOf = [this](const QString& name) {
            return QString{shell("dpkg-deb -f packages/" + name + "_*.deb Depends").output};
        };
        DWELL_CONTAINS(needsOf("dwell-gui"), "libqt6widgets6");
        QVERIFY(needsOf("dwell").contains("libsqlite3") && !needsOf("dwell").contains("qt"));
        QVERIFY(needsOf("dwell-probe").startsWith("libc6") && !needsOf("dwell-probe").contains(','));
    }

    void buildsAirSource()
    {
        const Outcome outcome = shell(R"sh(moved/bin/dwell air-header "$1/air/air.cfg" -o made/air
            flags="$strict -I made/air $(pkg-config --cflags dwell-air)"
            cc -std=c11 $flags -O2 -c "$1/air/calls.c" "$1/air/native.c"
            c++ -std=c++11 $flags -Wold-style-cast "$1"/air/*.cpp calls.o native.o -o air $(pkg-config --libs dwell-air)
            ./air
            sed 's/AirBuild: True/AirBuild: False/' "$1/air/air.cfg" >off.cfg && moved/bin/dwell air-header off.cfg -o off
            cc -std=c11 -I off $flags -c "$1/air/calls.c" && test -z "$(nm -u calls.o | grep dwell)"
            echo '#include <air/Air.h>
                void f() { airlog("Nothing", "read", 0, 1); airlog("Disk", "queued", 0, 1); }' >wrong.cpp
            ! c++ -fsyntax-only $flags wrong.cpp)sh");
        QVERIFY2(outcome.status == 0, outcome.errors);
        DWELL_CONTAINS(outcome.output, R"("count":[{"512":2},{"4096":1}])");
        DWELL_CONTAINS(outcome.errors, "the configuration has no such node");
        DWELL_CONTAINS(outcome.errors, "the node's filter has no such item");
    }

    void followsChangesToAnAirConfiguration()
    {
        const Outcome outcome = shell(R"sh(mkdir changing && cd changing && cp "$1/air/air.cfg" .
            echo 'cmake_minimum_required(VERSION 3.16)
                project(Changing C)
                find_package(Dwell REQUIRED)
                add_executable(changing main.c)
                dwell_air_config(changing air.cfg)' >CMakeLists.txt
            echo '#include <air/Air_c.h>
                int main(void) { return eAIR_write; }' >main.c
            cmake -B b -G Ninja -DCMAKE_PREFIX_PATH="$PWD/../moved" && cmake --build b && b/changing || echo "was $?"
            sed -i 's/(read, write)/(read, trim, write)/' air.cfg
            cmake --build b && b/changing || echo "is $?")sh");
        QVERIFY2(outcome.output.contains("was 1") && outcome.output.contains("is 2"),
                 outcome.output + outcome.errors);
    }

    void standsInThroughPkgConfig()
    {
        const Outcome outcome = shell(R"sh(source="$1/dropins/vocabulary"
            build() {
                flags="$strict $(pkg-config --cflags dwell-tracy dwell-time-meas) $2"
                cc -std=c99 $flags -c "$source.c"
                c++ -std=c++14 -Wold-style-cast $flags "$source.cpp" vocabulary.o -o $1 $3
            }
            libraries=$(pkg-config --libs dwell-tracy dwell-time-meas)
            build traced "" "$libraries"; build plain -UTRACY_ENABLE "$libraries"; build bare -DDWELL_DISABLE
            ./traced; echo; ./plain; echo; ./bare)sh");
        QVERIFY2(outcome.status == 0, outcome.errors);
        QCOMPARE(outcome.output, "1 1 0 1 1\n0 0 0 1 1\n0 0 0 0 0");
        checkInstrumented("./traced");
    }

    void standsInThroughFetchContent()
    {
        const Outcome outcome = shell(R"sh(project="$1/dropins"
            build() { cmake -S "$project" -B $1 -G Ninja -DFETCHCONTENT_SOURCE_DIR_TRACY="$2"; cmake --build $1; }
            build installed "$PWD/moved/share/dwell/tracy"
            build checkout "$1/../../collectors/probe/package/tracy")sh");
        QVERIFY2(outcome.status == 0, outcome.output + outcome.errors);
        checkInstrumented("installed/instrumented");
        checkInstrumented("checkout/instrumented");
    }

    void compilesOutEntirely()
    {
        const Outcome outcome =
            shell(R"sh(cc -std=c11 $strict -DDWELL_DISABLE -c "$1/plugin.c" $(pkg-config --cflags dwell)
            c++ $strict -DDWELL_DISABLE -c "$1/main.cpp" $(pkg-config --cflags dwell) && nm plugin.o main.o)sh");
        QVERIFY2(outcome.status == 0, outcome.errors);
        QVERIFY2(outcome.output.contains("decode") && !outcome.output.contains("dwell"), outcome.output);
    }

    void theCommandLineNeedsNoQt()
    {
        const Outcome libraries = shell("ldd moved/bin/dwell");
        QVERIFY2(libraries.output.contains("sqlite") && !libraries.output.contains("Qt"), libraries.output);
        const Outcome outcome =
            shell(R"sh(moved/bin/dwell record -o example.dwell moved/libexec/dwell/dwell-example 20
            rm -f moved/bin/dwell-gui && moved/bin/dwell chart example.dwell timeline -o a.png)sh");
        QCOMPARE(outcome.status, 2);
        DWELL_CONTAINS(outcome.errors, "install the dwell-gui package");
        QCOMPARE(rowWhere(reportRows(m_folder.filePath("example.dwell"), "zones"), "name", "slot")["count"],
                 20);
    }
};

DWELL_TEST(InstallTest);
#include "InstallTest.moc"
