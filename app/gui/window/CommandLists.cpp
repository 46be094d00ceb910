#include "app/gui/window/CommandLists.h"

#include "app/gui/base/Theme.h"
#include "app/gui/widgets/Chooser.h"
#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QMainWindow>
#include <QMenu>
#include <QMenuBar>
#include <QPointer>
#include <QRegularExpression>

namespace dwell {
namespace {

using KeyLines = std::vector<std::pair<QString, QString>>;

QString plainTitleOf(const QAction& action)
{
    static const QRegularExpression mark{"&(.)"};
    return action.text().section('\t', 0, 0).replace(mark, "\\1");
}

// A key that a view handles itself follows a tab in the title.
QString keyOf(const QAction& action)
{
    return action.shortcut().isEmpty() ? action.text().section('\t', 1)
                                       : action.shortcut().toString(QKeySequence::NativeText);
}

void listCommands(const QWidget& menu, const QString& path, std::vector<ChooserEntry>& commands)
{
    for (QAction* action : menu.actions()) {
        if (!action->isEnabled() || !action->isVisible() || action->isSeparator())
            continue;
        if (QMenu* inner = QMenu::menuInAction(action)) {
            emit inner->aboutToShow();
            listCommands(*inner, path + plainTitleOf(*action) + " › ", commands);
        } else {
            commands.push_back({path + plainTitleOf(*action), keyOf(*action), [command = QPointer{action}] {
                                    if (command)
                                        command->trigger();
                                }});
        }
    }
}

KeyLines keysIn(const QMainWindow& window, const QStringList& menus)
{
    KeyLines lines;
    for (const QAction* menu : window.menuBar()->actions()) {
        if (!menus.contains(plainTitleOf(*menu)))
            continue;
        lines.emplace_back("", plainTitleOf(*menu));
        for (const QAction* action : QMenu::menuInAction(menu)->actions()) {
            if (!keyOf(*action).isEmpty())
                lines.emplace_back(keyOf(*action), plainTitleOf(*action).remove("…"));
        }
    }
    return lines;
}

KeyLines keysOfViews()
{
    return {{"", "Timeline"},
            {"W, S", "Zoom at the pointer"},
            {"A, D", "Pan"},
            {"Wheel", "Zoom, or over the names scroll"},
            {"Left-drag", "Select a range"},
            {"Right-drag", "Pan, as does Shift+drag"},
            {"Middle-drag", "Zoom to a range"},
            {", and .", "The previous and next span"},
            {"1, 2", "Place markers A and B"},
            {"End", "Follow the recording"},
            {"", "Flame graph"},
            {"Arrows", "Walk through the boxes"},
            {"Enter, Backspace", "Zoom in, and back"},
            {"Home", "Show everything"},
            {"T", "Show the function on the timeline"},
            {"", "Charts and tables"},
            {"Arrows", "Go from bar to bar, or row to row"},
            {"Shift+arrows", "Take in more bars"},
            {"Enter", "Select the bars, or show the row"},
            {"Menu", "Export"}};
}

// A line without a key is a heading.
QLabel* makeKeyColumn(const KeyLines& lines, const Theme& theme)
{
    QString rows;
    for (const auto& [key, meaning] : lines) {
        rows += key.isEmpty()
                    ? QString{"<tr><td colspan=2 style='padding-top: 8px'><b>%1</b></td></tr>"}.arg(meaning)
                    : QString{"<tr><td style='color: %1; padding-right: 12px'>%2</td><td>%3</td></tr>"}.arg(
                          theme.accent.name(), key.toHtmlEscaped(), meaning.toHtmlEscaped());
    }
    QLabel* label = makeLabel("<table cellspacing=3>" + rows + "</table>");
    label->setTextFormat(Qt::RichText);
    label->setAlignment(Qt::AlignTop);
    return label;
}

} // namespace

void showCommandPalette(QMainWindow& window)
{
    std::vector<ChooserEntry> commands;
    listCommands(*window.menuBar(), {}, commands);
    offerChoice(window, "Find a command", std::move(commands));
}

void showKeyList(QMainWindow& window)
{
    auto* dialog = new QDialog{&window};
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setObjectName("keys");
    dialog->setWindowTitle("Keys");
    QBoxLayout* columns = makeRow(nullptr, 32);
    for (const KeyLines& lines : {keysIn(window, {"File", "Record", "Selection", "Help"}),
                                  keysIn(window, {"Go", "View"}), keysOfViews()})
        columns->addWidget(makeKeyColumn(lines, Theme::of(window.palette())));
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Close};
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* column = new QVBoxLayout{dialog};
    column->addLayout(columns);
    column->addWidget(buttons);
    dialog->open();
}

} // namespace dwell
