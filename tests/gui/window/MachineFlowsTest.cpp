#include "app/gui/widgets/Widgets.h"
#include "tests/gui/window/Desk.h"
#include "tests/support/SshServer.h"
#include "tests/support/TestRegistry.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QScopeGuard>

#include <csignal>

#include <unistd.h>

namespace dwell::test {

class MachineFlowsTest : public QObject {
    Q_OBJECT

private slots:
    void init() { Desk::forgetEverything(); }

    void launchesOnAnotherMachine()
    {
        const SshServer server;
        if (!server.problem().isEmpty())
            QSKIP(qPrintable(server.problem()));
        Desk desk;
        desk.type("command", "echo \"$HOME\"; exec sleep 600");
        desk.type("host", "refused");
        desk.click("Record");
        QVERIFY(desk.textOf("problem").startsWith("Cannot connect to refused"));

        desk.type("host", "board");
        QVERIFY(
            desk.find<CodeBox>("commandLine").code().startsWith("dwell record --follow --host board -- sh"));
        desk.click("Record");
        waitUntil("the output", [&] { return desk.textOf("printed") == server.home(); });
        waitUntil("progress", [&] { return desk.session().progress().startsWith("recording on board"); });
        desk.click("Stop");
        desk.waitUntilFinished();
        desk.panel("summary");
        QCOMPARE(desk.textOf("exit_code"), QString::number(128 + SIGTERM));
        QCOMPARE(recordingFiles().size(), 2);
    }

    void attachesOnAnotherMachine()
    {
        const SshServer server;
        if (!server.problem().isEmpty())
            QSKIP(qPrintable(server.problem()));
        BackgroundProcess target;
        target.start("sleep", {"600"});
        QVERIFY(target.waitForStarted());
        const QString pid = QString::number(target.processId());

        Desk desk;
        desk.chooseTab("Attach to a process");
        desk.type("processSearch", pid);
        desk.type("duration", "100ms");
        const auto isChosen = [&] {
            return desk.find<CodeBox>("commandLine").code().endsWith("--pid " + pid);
        };
        waitUntil("the local process", isChosen);
        desk.type("host", "board");
        QVERIFY(!isChosen());
        const int logins = server.loginCount();
        QTest::keyClick(&desk.find<QLineEdit>("host"), Qt::Key_Return);
        waitUntil("the remote process", isChosen);
        desk.click("Attach");
        desk.waitUntilFinished();
        QCOMPARE(server.loginCount(), logins + 2);
        desk.chooseTab("Threads");
        QCOMPARE(desk.column("threads", "TID"), QStringList{pid});
    }

    // PrivilegesTest has the change of user.
    void recordsWithMoreDetail()
    {
        if (::geteuid() != 0)
            QSKIP("a stand-in for pkexec needs root");
        Desk desk;
        writeFile(desk.path("pkexec"), "#!/bin/sh\ntouch \"$0.ran\"; exec env -i -C / PKEXEC_UID=0 \"$@\"");
        QFile::setPermissions(desk.path("pkexec"), QFile::ReadOwner | QFile::ExeOwner);
        const QByteArray path = qgetenv("PATH");
        const auto restore = qScopeGuard([&] { qputenv("PATH", path); });
        qputenv("PATH", desk.path("").toLocal8Bit() + ':' + path);

        desk.click("Details");
        QTest::keyClick(&desk.find<QCheckBox>("moreDetail"), Qt::Key_Space);
        desk.type("command", "sleep 600");
        QCOMPARE(desk.find<CodeBox>("commandLine").code(), "dwell record --follow --pkexec -- sleep 600");
        desk.click("Record");
        desk.waitUntilOpen();
        QVERIFY(QFile::exists(desk.path("pkexec.ran")));
        desk.click("Stop");
        desk.waitUntilFinished();
        desk.panel("summary");
        QCOMPARE(desk.textOf("exit_code"), QString::number(128 + SIGTERM));
    }
};

DWELL_TEST(MachineFlowsTest);

} // namespace dwell::test

#include "MachineFlowsTest.moc"
