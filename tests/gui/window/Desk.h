#pragma once

#include "app/gui/compare/CompareModel.h"
#include "app/gui/views/Panel.h"
#include "app/gui/window/MainWindow.h"
#include "app/gui/window/SessionPage.h"

#include <QAbstractItemView>
#include <QTemporaryDir>
#include <QTest>

namespace dwell::test {

// Throws, which fails the test, if the condition does not come true in a long while.
void waitUntil(const char* what, const std::function<bool()>& condition);

QByteArray contentOf(const QString& path);
void writeFile(const QString& path, const QByteArray& content);
// In the user's data folder.
QStringList recordingFiles();

// A window, and the hands of its user. Every step waits for what a person would wait for, and throws if that
// is not on the screen. Every model that it meets gets a QAbstractItemModelTester.
class Desk {
public:
    Desk();
    ~Desk();

    // Forgets the settings and recordings of earlier tests.
    static void forgetEverything();

    MainWindow& window() { return m_window; }
    OpenSession& session() { return m_window.currentPage()->session(); }
    SessionModel& model() { return *session().model(); }
    QString path(const QString& name) const { return m_folder.filePath(name); }

    // The visible widget of this type, and with this object name if one is given.
    template <typename Widget>
    Widget& find(const QString& name = {})
    {
        return static_cast<Widget&>(findWidget(Widget::staticMetaObject, name));
    }
    QString textOf(const QString& labelName);

    void click(const QString& buttonText);
    // Unfolds the details of a form if the field is among them.
    void type(const QString& fieldName, const QString& text);
    // These go to whatever has the keyboard. A key is named as in "Ctrl+P".
    void press(const char* key);
    void write(const QString& text);
    static void drag(QWidget& widget, QPoint from, QPoint to);
    // Clicks the link of the Summary's finding that has these words.
    void followFinding(const QString& words);
    void chooseTab(const QString& title);
    // Such as {"File", "Save As…"}.
    void chooseFromMenu(const QStringList& titles);
    void chooseFile(const QString& path);
    // Returns the text of the message box.
    QString answer(const QString& buttonText);

    void launch(const QString& command);
    void open(const QString& path);
    void waitUntilOpen();
    void waitUntilFinished();
    // Accepts the dialog of Repeat Runs, and follows the window to the new runs.
    const CompareModel& recordRuns();

    // Until every panel in view shows its answer.
    void settle();
    // Once it shows the answer to the present selection.
    Panel& panel(const QString& name);
    QAbstractItemView& table(const QString& panelName);
    QStringList column(const QString& panelName, const QString& title);
    static void clickRow(QAbstractItemView& view, int row, Qt::KeyboardModifiers modifiers = {});
    static void doubleClickRow(QAbstractItemView& view, int row);

private:
    QWidget& frontWindow();
    QWidget& findWidget(const QMetaObject& type, const QString& name,
                        const std::function<bool(QWidget&)>& accepts = {});

    QTemporaryDir m_folder;
    MainWindow m_window;
};

} // namespace dwell::test
