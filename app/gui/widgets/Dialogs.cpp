#include "app/gui/widgets/Dialogs.h"

#include "app/gui/widgets/Appearance.h"

#include <QCoreApplication>
#include <QFileDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QStatusTipEvent>

namespace dwell {
namespace {

constexpr auto FolderKey = "window/folder";

QMessageBox* makeBox(QWidget* parent, const QString& title, const QString& text)
{
    auto* box = new QMessageBox{QMessageBox::NoIcon, title, {}, QMessageBox::NoButton, parent};
    box->setIconPixmap(icon("limited", &Theme::runnable).pixmap(QSize{32, 32}, parent->devicePixelRatioF()));
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    return box;
}

QFileDialog* makeFileDialog(QWidget* parent, const QString& title, PathHandler chosen)
{
    auto* dialog = new QFileDialog{parent, title, QSettings{}.value(FolderKey).toString()};
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen = std::move(chosen)] {
        for (const QString& path : dialog->selectedFiles()) {
            if (dialog->fileMode() != QFileDialog::Directory)
                QSettings{}.setValue(FolderKey, QFileInfo{path}.absolutePath());
            chosen(path.toStdString());
        }
    });
    return dialog;
}

} // namespace

QString toSentence(QString message)
{
    // A leading file name keeps its case.
    static const QRegularExpression plainWord{"^[a-z]+,? "};
    if (message.contains(plainWord))
        message[0] = message[0].toUpper();
    return message.endsWith('.') ? message : message + '.';
}

void showError(QWidget* parent, const QString& title, const QString& message)
{
    makeBox(parent, title, toSentence(message))->open();
}

void announce(QWidget& widget, const QString& message)
{
    QStatusTipEvent tip{message};
    QCoreApplication::sendEvent(&widget, &tip);
}

void showNote(QWidget* parent, const QString& title, const QString& text, const QString& details)
{
    QMessageBox* box = makeBox(parent, title, text);
    box->setIconPixmap({});
    box->setStandardButtons(QMessageBox::Ok);
    box->setTextInteractionFlags(Qt::TextSelectableByMouse);
    box->setDetailedText(details);
    box->open();
}

void askForText(QWidget* parent, const QString& title, const QString& label, const QString& proposal,
                std::function<void(const QString&)> answered)
{
    auto* dialog = new QInputDialog{parent};
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setLabelText(label);
    dialog->setTextValue(proposal);
    dialog->findChild<QLineEdit*>()->setObjectName("answer");
    dialog->resize(440, dialog->sizeHint().height());
    QObject::connect(dialog, &QInputDialog::textValueSelected, parent,
                     [answered = std::move(answered)](const QString& text) { answered(text.trimmed()); });
    dialog->open();
}

void ask(QWidget* parent, const QString& question, const QString& detail, const std::vector<Answer>& answers)
{
    QMessageBox* box = makeBox(parent, "Dwell", question + "\n\n" + detail);
    for (const Answer& answer : answers)
        QObject::connect(box->addButton(answer.label, QMessageBox::AcceptRole), &QPushButton::clicked, parent,
                         answer.action, Qt::QueuedConnection);
    box->setDefaultButton(box->addButton(QMessageBox::Cancel));
    box->open();
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& stem, const QString& suffix,
                    PathHandler chosen)
{
    // The dialog adds the suffix only to a name without a dot, and asks only about the name that it returns.
    const auto withSuffix = [parent, suffix, chosen = std::move(chosen)](const std::string& typed) {
        const QString path = QString::fromStdString(typed);
        if (path.endsWith('.' + suffix, Qt::CaseInsensitive))
            return chosen(typed);
        const QString whole = path + '.' + suffix;
        const auto accept = [chosen, whole] { chosen(whole.toStdString()); };
        if (!QFileInfo::exists(whole))
            return accept();
        ask(parent, "Replace " + QFileInfo{whole}.fileName() + "?", "A file with this name exists.",
            {{"Replace", accept}});
    };
    QFileDialog* dialog = makeFileDialog(parent, title, withSuffix);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilter("*." + suffix);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile(stem + '.' + suffix);
    dialog->open();
}

void askForSessions(QWidget* parent, PathHandler chosen)
{
    QFileDialog* dialog = makeFileDialog(parent, "Open Sessions or Traces", std::move(chosen));
    dialog->setFileMode(QFileDialog::ExistingFiles);
    dialog->setNameFilters({"Sessions and traces (*)", "Sessions (*.dwell)"});
    dialog->open();
}

void askForRuns(QWidget* parent, std::function<void(const std::vector<std::string>&)> chosen)
{
    const auto paths = std::make_shared<std::vector<std::string>>();
    QFileDialog* dialog = makeFileDialog(parent, "Choose a Session, or Several Runs",
                                         [paths](const std::string& path) { paths->push_back(path); });
    QObject::connect(dialog, &QDialog::accepted, parent,
                     [paths, chosen = std::move(chosen)] { chosen(*paths); });
    dialog->setFileMode(QFileDialog::ExistingFiles);
    dialog->setNameFilter("Sessions (*.dwell)");
    dialog->open();
}

void askForFolder(QWidget* parent, const QString& start, PathHandler chosen)
{
    QFileDialog* dialog = makeFileDialog(parent, "Choose a Folder", std::move(chosen));
    dialog->setFileMode(QFileDialog::Directory);
    dialog->setOption(QFileDialog::ShowDirsOnly);
    dialog->setDirectory(start);
    dialog->open();
}

QString toFileStem(const QString& text)
{
    static const QRegularExpression others{R"([^\p{L}\p{N}_]+)"};
    const QString stem = text.split(others, Qt::SkipEmptyParts).join('-').left(48);
    return stem.isEmpty() ? "unnamed" : stem;
}

} // namespace dwell
