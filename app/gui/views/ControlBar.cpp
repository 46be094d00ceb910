#include "app/gui/views/ControlBar.h"

#include "app/gui/base/Strings.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "collectors/control/ProcessControl.h"
#include "core/base/Error.h"
#include "core/operators/series/ControlHistory.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>

namespace dwell {

ControlBar::ControlBar(SessionModel& session)
    : m_session{session},
      m_subject{new ElidedLabel},
      m_switch{new QPushButton},
      m_sampling{new QSpinBox},
      m_samplingLabel{makeLabel("Queues keep 1 call in", "muted")},
      m_period{makeDropDown("Period")}
{
    auto* reset = new QPushButton{"Reset Totals"};
    reset->setObjectName("reset");
    reset->setToolTip("Count cumulative figures from now. The session keeps everything.");
    m_switch->setObjectName("switch");
    m_period->setObjectName("period");
    m_sampling->setObjectName("sampling");
    m_sampling->setAccessibleName(m_samplingLabel->text());
    m_sampling->setRange(1, 100'000);
    m_sampling->setKeyboardTracking(false);
    for (const Nanos period :
         {200 * Millisecond, 500 * Millisecond, Second, 2 * Second, 5 * Second, 10 * Second, 30 * Second})
        m_period->addItem(toQString(formatDuration(double(period))), qint64{period});

    QBoxLayout* row = makeRow(this);
    row->addWidget(m_switch);
    row->addWidget(reset);
    row->addWidget(m_subject, 1);
    row->addWidget(m_samplingLabel);
    row->addWidget(m_sampling);
    row->addWidget(makeLabel("Period", "muted"));
    row->addWidget(m_period);

    connect(m_switch, &QPushButton::clicked, this, [this] {
        command([this](ProcessControl& control) { return control.setOn(m_target, m_isOff); });
    });
    connect(reset, &QPushButton::clicked, this,
            [this] { command([this](ProcessControl& control) { return control.reset(m_target); }); });
    connect(m_sampling, &QSpinBox::valueChanged, this, [this](int ratio) {
        command([&](ProcessControl& control) { return control.setSampling(m_target, ratio); });
    });
    connect(m_period, &QComboBox::activated, this, [this] {
        command([this](ProcessControl& control) {
            control.setPeriod(m_period->currentData().toLongLong());
            return std::string{};
        });
    });
    connect(&session, &SessionModel::snapshotChanged, this, &ControlBar::showState);
    hide();
    QMetaObject::invokeMethod(this, &ControlBar::showState, Qt::QueuedConnection);
}

void ControlBar::setTarget(ControlTarget target)
{
    m_target = std::move(target);
    showState();
}

void ControlBar::command(const std::function<std::string(ProcessControl&)>& act)
{
    const Snapshot& snapshot = *m_session.snapshot();
    try {
        // A launcher may have exited, and left the instrumented process behind.
        std::vector<int> pids;
        for (const Process& process : snapshot.catalog().processes) {
            if (!process.end && (!process.parent || snapshot.process(*process.parent).end))
                pids.push_back(process.pid);
        }
        if (pids.empty())
            throw Error{"the program has ended", ""};
        ProcessControl control{pids.front()};
        act(control);
        m_state = control.state();
        m_commandedAt = monotonicNow();
    } catch (const Error& error) {
        showError(this, "Cannot Control the Program", QString::fromUtf8(error.what()));
    }
    showState();
}

void ControlBar::showState()
{
    const Snapshot& snapshot = *m_session.snapshot();
    const bool isLive = m_session.isRecording() &&
                        std::ranges::count(snapshot.catalog().tracks, Source::Probe, &Track::source) > 0;
    setVisible(isLive);
    if (!isLive)
        return;
    // The session learns of a command a moment after the program has.
    if (snapshot.range().end > m_commandedAt + MetricInterval)
        m_state = controlsAt(snapshot, Forever);

    // A group is off when all of its nodes are.
    bool isOff = m_target.scope == ControlTarget::Group || m_state.off.contains(m_target);
    for (const auto& [name, node] : snapshot.info().nodes) {
        if (m_target.scope == ControlTarget::Group && snapshot.name(node.group) == m_target.name)
            isOff = isOff && m_state.off.contains({ControlTarget::Node, snapshot.name(name)});
    }
    m_isOff = isOff;
    m_switch->setText(isOff ? "Switch On" : "Switch Off");
    const bool isMasterOff = !isOff && m_state.isOff({});
    m_subject->setText(
        toSentence(toLine(describe(m_target)) + (isOff         ? " is off"
                                                 : isMasterOff ? " is on, but everything is off"
                                                               : " is on")));

    const QSignalBlocker blocker{m_sampling};
    m_sampling->setVisible(m_target.scope != ControlTarget::Zone);
    m_samplingLabel->setVisible(m_target.scope != ControlTarget::Zone);
    if (!m_sampling->hasFocus())
        m_sampling->setValue(int(m_state.samplingOf(m_target)));
    if (m_period->findData(qint64{m_state.period}) < 0)
        m_period->addItem(toQString(formatDuration(double(m_state.period))), qint64{m_state.period});
    if (!m_period->view()->isVisible())
        m_period->setCurrentIndex(m_period->findData(qint64{m_state.period}));
}

} // namespace dwell
