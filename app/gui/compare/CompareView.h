#pragma once

#include "app/gui/compare/CompareModel.h"
#include "app/gui/recording/RepeatedRecording.h"

#include <QWidget>

class QBoxLayout;
class QDoubleSpinBox;
class QFrame;
class QLabel;
class QMenu;
class QPushButton;
class QTabWidget;
class QToolButton;

namespace dwell {

class Notice;
class OpenSession;
class SideButton;

// The Compare tab: the two sides, the verdict and what else differed, and then the evidence.
class CompareView : public QWidget {
    Q_OBJECT

public:
    explicit CompareView(SessionModel& session);
    ~CompareView() override;

    // Call it once. That session is the first candidate.
    void attach(const OpenSession& session);
    CompareModel& model() { return m_model; }
    // Asks first.
    void repeatRuns();
    // The same, but as with single runs, those so far become the base unless that is starred.
    void runAgain();
    bool isRepeating() const { return m_repeating != nullptr; }
    // What its Report button offers.
    void setReportMenu(QMenu* menu);

    using Requests = std::map<std::string, RecordRequest>; // that made each folder of runs
    void setRequests(Requests requests) { m_requests = std::move(requests); }

signals:
    void candidateRecorded(const dwell::CompareView::Requests& requests);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    struct SideControls {
        SideButton* button = nullptr;
        QToolButton* star = nullptr;
        QToolButton* scope = nullptr;
    };

    QBoxLayout* makeHeader();
    void addSideControls(QBoxLayout& row, SideIndex side);
    QFrame* makeVerdictCard();
    void showState();
    void offerNextStep(bool isComparing);
    void showSide(SideIndex side);
    void showVerdict();
    RecordRequest requestFor(SideIndex side) const;
    void proposeRuns(bool prefersLatestBase);
    bool areOfOneBuild() const;
    void startRepeating(const RepeatRequest& request, const SidePaths& nextBase);

    CompareModel m_model;
    const OpenSession* m_session = nullptr;
    std::unique_ptr<RepeatedRecording> m_repeating;
    Requests m_requests;

    BySide<SideControls> m_controls;
    QToolButton* m_swap = nullptr;
    QDoubleSpinBox* m_tolerance = nullptr;
    QToolButton* m_repeat = nullptr;
    QToolButton* m_report = nullptr;
    QFrame* m_card = nullptr;
    QLabel* m_verdict = nullptr;
    QLabel* m_detail = nullptr;
    QLabel* m_circumstances = nullptr;
    QPushButton* m_offer = nullptr;
    QTabWidget* m_tabs = nullptr;
    Notice* m_notice = nullptr;
};

} // namespace dwell
