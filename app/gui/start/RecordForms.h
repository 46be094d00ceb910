#pragma once

#include "app/gui/recording/RecordRequest.h"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;
class QToolButton;

namespace dwell {

class CodeBox;
class MachineFields;
class PresetButtons;

// The part that Launch and Attach share: the preset, the details behind a fold, the equivalent command line,
// and the button.
class RecordForm : public QWidget {
    Q_OBJECT

public:
    void submit();
    // Stays until the form is edited.
    void showProblem(const QString& message);

signals:
    void submitted(const dwell::RecordRequest& request);

protected:
    RecordForm(const QString& buttonLabel, const QString& emptyCommandLine);

    // Unset while there is nothing to record yet.
    virtual std::optional<RecordRequest> request() const = 0;
    void setFields(QLayout* fields);
    void watch(QLineEdit& field);
    void updateCommandLine();
    void clearProblem();
    void addSharedFields(QFormLayout& fields);
    RecordRequest sharedFields() const;
    void fillSharedFields(const RecordRequest& request);
    MachineFields& machine() const { return *m_machine; }

private:
    void showFold();
    QString stacks() const;
    void setStacks(const QString& option);

    QString m_emptyCommandLine;
    QBoxLayout* m_column;
    QFormLayout* m_fields = nullptr;
    PresetButtons* m_presets;
    QToolButton* m_fold;
    std::vector<QWidget*> m_foldedRows;
    QLineEdit* m_duration;
    QComboBox* m_stacks;
    QLineEdit* m_deadlines;
    QLineEdit* m_keep;
    QLineEdit* m_mostSize;
    MachineFields* m_machine;
    QLabel* m_problem;
    CodeBox* m_commandLine;
    QPushButton* m_button;
};

// Remembers what was last launched.
class LaunchForm : public RecordForm {
    Q_OBJECT

public:
    LaunchForm();

    void fill(const RecordRequest& request);

private:
    std::optional<RecordRequest> request() const override;
    void remember(const RecordRequest& request);

    QLineEdit* m_command;
    QLineEdit* m_folder;
    QLineEdit* m_environment;
};

} // namespace dwell
