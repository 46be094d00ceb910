#include "app/gui/compare/RepeatDialog.h"

#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "storage/compare/RunFolders.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

namespace dwell {

void askHowToRepeat(QWidget* parent, const RepeatRequest& proposed, const QString& warning, bool shiftsSides,
                    std::function<void(const RepeatRequest&)> accepted)
{
    auto* dialog = new QDialog{parent};
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Repeat Runs");
    dialog->setMinimumWidth(parent->fontMetrics().averageCharWidth() * 100);
    auto* form = new QFormLayout{dialog};
    form->addRow(
        makeParagraph("A verdict needs several runs of each side. Two commands take turns, so that a drift "
                      "of the machine falls on both. If you rebuild a program in place, repeat it before the "
                      "change and again after it.",
                      "muted"));
    if (!warning.isEmpty())
        form->addRow(makeParagraph(warning, "warning"));

    BySide<QLineEdit*> commands{};
    BySide<QLineEdit*> folders{};
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const QByteArray word = SideWords[side];
        commands[side] = makeField(word + "-command", "Leave empty to keep the " + word + " as it is",
                                   "Command of the " + word);
        folders[side] =
            makeField(word + "-folder", "The folder that Dwell was started in", "Folder of the " + word);
        commands[side]->setText(proposed.sides[side].command);
        commands[side]->setCursorPosition(0);
        commands[side]->setFont(fixedFont());
        folders[side]->setText(proposed.sides[side].folder);
        form->addRow(SideTitles[side], commands[side]);
        form->addRow(makeLabel("in folder", "muted"), folders[side]);
    }
    if (shiftsSides)
        commands[BaseSide]->setPlaceholderText("Leave empty, and the runs so far become the base");
    auto* count = new QSpinBox;
    count->setObjectName("run-count");
    count->setRange(2, MostRunsOfASide);
    count->setValue(proposed.count);
    count->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    form->addRow("Runs of each", count);

    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    QPushButton* start = buttons->addButton("Record Runs", QDialogButtonBox::AcceptRole);
    form->addRow(buttons);
    const auto updateStart = [start, commands] {
        start->setEnabled(
            !(commands[BaseSide]->text() + commands[CandidateSide]->text()).trimmed().isEmpty());
    };
    for (QLineEdit* command : commands)
        QObject::connect(command, &QLineEdit::textChanged, start, updateStart);
    updateStart();
    start->setFocus();
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, parent, [=, accepted = std::move(accepted)] {
        RepeatRequest request{proposed.sides, count->value()};
        for (const SideIndex side : {BaseSide, CandidateSide}) {
            request.sides[side].command = commands[side]->text().trimmed();
            request.sides[side].folder = folders[side]->text();
        }
        accepted(request);
    });
    dialog->resize(dialog->minimumWidth(), dialog->heightForWidth(dialog->minimumWidth()));
    dialog->open();
}

} // namespace dwell
