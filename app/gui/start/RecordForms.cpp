#include "app/gui/start/RecordForms.h"

#include "app/gui/base/Strings.h"
#include "app/gui/start/MachineFields.h"
#include "app/gui/start/Presets.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Error.h"
#include "core/base/Text.h"

#include <QAction>
#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QToolButton>

namespace dwell {
namespace {

constexpr std::pair<const char*, QString RecordRequest::*> RememberedFields[] = {
    {"launch/command", &RecordRequest::command},
    {"launch/folder", &RecordRequest::folder},
    {"launch/environment", &RecordRequest::environment},
    {"launch/duration", &RecordRequest::duration},
    {"launch/deadlines", &RecordRequest::deadlines},
    {"launch/keep", &RecordRequest::keep},
    {"launch/stacks", &RecordRequest::stacks},
    {"launch/mostSize", &RecordRequest::mostSize},
    {"launch/view", &RecordRequest::view},
    {"launch/host", &RecordRequest::host},
    {"launch/remoteDwell", &RecordRequest::remoteDwell},
    {"launch/sysroot", &RecordRequest::sysroot}};

QString presentFolder()
{
    const QString folder = QDir::currentPath();
    const QString home = QDir::homePath();
    return (folder + '/').startsWith(home + '/') ? '~' + folder.mid(home.size()) : folder;
}

} // namespace

RecordForm::RecordForm(const QString& buttonLabel, const QString& emptyCommandLine)
    : m_emptyCommandLine{emptyCommandLine},
      m_column{makeColumn(this, 10)},
      m_presets{new PresetButtons},
      m_fold{makeFlatButton(icon("right"), "Details")},
      m_duration{makeField("duration", "no limit, or like 10s", "Stop after")},
      m_stacks{makeDropDown("Call stacks")},
      m_deadlines{makeField("deadlines", "like slot=1ms; they can also be set afterwards", "Deadlines")},
      m_keep{makeField("keep", "all, or like 5m", "Keep the last")},
      m_mostSize{makeField("mostSize", "none, or like 2G", "Size limit")},
      m_machine{new MachineFields{this}},
      m_problem{makeParagraph({}, "warning")},
      m_commandLine{new CodeBox},
      m_button{new QPushButton{buttonLabel}}
{
    m_problem->setObjectName("problem");
    m_commandLine->setObjectName("commandLine");
    m_commandLine->setToolTip("The same recording from a terminal, on a board or in CI");
    m_fold->setObjectName("details");
    m_fold->setCheckable(true);
    m_fold->setToolTip("Limits, call stacks, another machine and more detail");
    setStyleRole(*m_fold, "link");
    m_stacks->setObjectName("stacks");
    m_stacks->setToolTip("How often to take the call stack of a running thread. Without perf events, at most "
                         "once a scheduler tick");
    m_stacks->addItem("Off", "--no-stacks");
    m_stacks->addItem("100 Hz", "--rate=101");
    m_stacks->addItem("1 kHz", "");
    m_stacks->addItem("4 kHz", "--rate=3989");
    setStacks({});
    m_deadlines->setToolTip(
        "For zones, frames or requests by name: slot=1ms, read=5ms. With a period: slot=800us/1ms");
    m_keep->setToolTip(
        "Older detail is dropped, except around missed deadlines. Totals and distributions stay exact.");
    m_mostSize->setToolTip(m_keep->toolTip());
    setStyleRole(*m_button, "primary");

    QBoxLayout* last = makeRow();
    last->addWidget(m_commandLine, 1);
    last->addWidget(m_button, 0, Qt::AlignTop);
    m_column->setContentsMargins(0, 12, 0, 4);
    m_column->addWidget(m_problem);
    m_column->addLayout(last);
    m_problem->hide();
    for (QLineEdit* field : {m_deadlines, m_duration, m_keep, m_mostSize})
        watch(*field);
    connect(m_stacks, &QComboBox::currentIndexChanged, this, &RecordForm::updateCommandLine);
    connect(m_machine, &MachineFields::changed, this, &RecordForm::updateCommandLine);
    connect(m_machine, &MachineFields::changed, this, &RecordForm::clearProblem);
    connect(m_fold, &QToolButton::toggled, this, &RecordForm::showFold);
    connect(m_presets, &PresetButtons::changed, this, [this] {
        setStacks(m_presets->chosen().stacks);
        showFold();
    });
    connect(m_button, &QPushButton::clicked, this, &RecordForm::submit);
}

void RecordForm::showFold()
{
    m_fold->setIcon(icon(m_fold->isChecked() ? "down" : "right", &Theme::accent));
    for (QWidget* row : m_foldedRows)
        m_fields->setRowVisible(row, m_fold->isChecked());
    m_fields->setRowVisible(m_deadlines,
                            m_presets->chosen().asksForDeadlines || !m_deadlines->text().isEmpty());
}

QString RecordForm::stacks() const
{
    return m_stacks->currentData().toString();
}

void RecordForm::setStacks(const QString& option)
{
    const int index = m_stacks->findData(option);
    m_stacks->setCurrentIndex(index >= 0 ? index : m_stacks->findData(""));
}

void RecordForm::setFields(QLayout* fields)
{
    m_column->insertLayout(0, fields, 1);
    followLayoutWithTab(*this);
    showFold();
    updateCommandLine();
}

void RecordForm::addSharedFields(QFormLayout& fields)
{
    auto* limits = new QWidget;
    QBoxLayout* row = makeRow(limits);
    row->addWidget(m_duration, 5);
    for (QLineEdit* field : {m_keep, m_mostSize}) {
        row->addSpacing(8);
        row->addWidget(makeLabel(field->accessibleName()));
        row->addWidget(field, 4);
    }
    m_stacks->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    m_foldedRows = {limits, m_stacks, m_machine->makeFields()};

    m_fields = &fields;
    fields.addRow("Question", m_presets);
    fields.addRow("&Deadlines", m_deadlines);
    fields.addRow(m_fold);
    fields.addRow("&Stop after", m_foldedRows[0]);
    fields.addRow("Call stacks", m_foldedRows[1]);
    fields.addRow("&Machine", m_foldedRows[2]);
    // Not through focus proxies, which would send Tab back to the start of the row.
    for (QWidget* group : {m_foldedRows[0], m_foldedRows[2]})
        static_cast<QLabel*>(fields.labelForField(group))->setBuddy(group->findChild<QLineEdit*>());
}

RecordRequest RecordForm::sharedFields() const
{
    return m_machine->addedTo({.duration = m_duration->text(),
                               .stacks = stacks(),
                               .deadlines = m_deadlines->text(),
                               .keep = m_keep->text(),
                               .mostSize = m_mostSize->text(),
                               .view = m_presets->chosen().view});
}

void RecordForm::fillSharedFields(const RecordRequest& request)
{
    m_presets->chooseByView(request.view);
    m_deadlines->setText(request.deadlines);
    m_duration->setText(request.duration);
    setStacks(request.stacks);
    m_keep->setText(request.keep);
    m_mostSize->setText(request.mostSize);
    m_machine->fill(request);
    // Nothing that is set stays out of sight.
    m_fold->setChecked(!(request.duration + request.keep + request.mostSize + request.host).isEmpty() ||
                       request.wantsMoreDetail || stacks() != m_presets->chosen().stacks);
    showFold();
}

void RecordForm::watch(QLineEdit& field)
{
    connect(&field, &QLineEdit::textChanged, this, &RecordForm::updateCommandLine);
    connect(&field, &QLineEdit::textChanged, this, &RecordForm::clearProblem);
    connect(&field, &QLineEdit::returnPressed, this, &RecordForm::submit);
}

void RecordForm::clearProblem()
{
    m_problem->hide();
}

void RecordForm::updateCommandLine()
{
    const std::optional<RecordRequest> wanted = request();
    m_button->setEnabled(wanted.has_value());
    try {
        m_commandLine->setCode(wanted ? toQString("dwell " + toShellWords(recordArguments(*wanted, {})))
                                      : m_emptyCommandLine);
        m_commandLine->setEnabled(true);
    } catch (const Error&) {
        // Half-typed text is no error yet: the last good line stays, greyed.
        m_commandLine->setEnabled(false);
    }
}

void RecordForm::submit()
{
    const std::optional<RecordRequest> wanted = request();
    if (!wanted) {
        setFocus();
        return;
    }
    try {
        recordArguments(*wanted, {});
    } catch (const Error& error) {
        return showProblem(toLine(error.what()));
    }
    clearProblem();
    emit submitted(*wanted);
}

void RecordForm::showProblem(const QString& message)
{
    m_problem->setText(toSentence(message));
    m_problem->show();
}

LaunchForm::LaunchForm()
    : RecordForm{"Record", "dwell record --follow -- COMMAND"},
      m_command{makeField("command", "A command line, as you would type it at a shell", "Command")},
      m_folder{makeField("folder", presentFolder(), "Folder")},
      m_environment{makeField("environment", "NAME=VALUE NAME='another value'", "Environment")}
{
    QAction* browse = m_folder->addAction(icon("open", &Theme::mutedText), QLineEdit::TrailingPosition);
    browse->setToolTip("Choose a folder");
    connect(browse, &QAction::triggered, this, [this] {
        askForFolder(this, m_folder->text(),
                     [this](const std::string& path) { m_folder->setText(toQString(path)); });
    });

    auto* fields = new QFormLayout;
    fields->setSpacing(8);
    fields->addRow("&Command", m_command);
    fields->addRow("F&older", m_folder);
    fields->addRow("E&nvironment", m_environment);
    addSharedFields(*fields);
    connect(&machine(), &MachineFields::accepted, this, &LaunchForm::submit);
    connect(&machine(), &MachineFields::changed, this, [this, browse] {
        const bool isHere = remoteOf(sharedFields()).host.empty();
        browse->setVisible(isHere);
        m_folder->setPlaceholderText(isHere ? presentFolder() : "The home folder there");
    });
    setFields(fields);
    setFocusProxy(m_command);

    for (QLineEdit* field : {m_command, m_folder, m_environment})
        watch(*field);

    RecordRequest last;
    for (const auto& [key, field] : RememberedFields)
        last.*field = QSettings{}.value(key).toString();
    fill(last);
    connect(this, &RecordForm::submitted, this, &LaunchForm::remember);
}

void LaunchForm::fill(const RecordRequest& request)
{
    m_command->setText(request.command);
    m_folder->setText(request.folder);
    m_environment->setText(request.environment);
    fillSharedFields(request);
}

std::optional<RecordRequest> LaunchForm::request() const
{
    if (m_command->text().trimmed().isEmpty())
        return std::nullopt;
    RecordRequest request = sharedFields();
    request.command = m_command->text();
    request.folder = m_folder->text();
    request.environment = m_environment->text();
    return request;
}

void LaunchForm::remember(const RecordRequest& request)
{
    // Commands and variables may hold secrets, so the file is made private before they go into it.
    QSettings settings;
    settings.setValue("launch/duration", request.duration);
    settings.sync();
    QFile::setPermissions(settings.fileName(), QFile::ReadOwner | QFile::WriteOwner);
    for (const auto& [key, field] : RememberedFields)
        settings.setValue(key, request.*field);
}

} // namespace dwell
