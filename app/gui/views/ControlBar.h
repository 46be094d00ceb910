#pragma once

#include "app/gui/base/SessionModel.h"
#include "core/model/Controls.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace dwell {

class ProcessControl;

// Switches the probe of the program that is being recorded. It shows only while the recording runs.
class ControlBar : public QWidget {
public:
    explicit ControlBar(SessionModel& session);

    // What the buttons apply to.
    void setTarget(ControlTarget target);

private:
    void command(const std::function<std::string(ProcessControl&)>& act);
    void showState();

    SessionModel& m_session;
    ControlTarget m_target;
    QLabel* m_subject;
    QPushButton* m_switch;
    QSpinBox* m_sampling;
    QLabel* m_samplingLabel;
    QComboBox* m_period;
    ControlState m_state;
    bool m_isOff = false;
    Nanos m_commandedAt = -Forever;
};

} // namespace dwell
