#pragma once

#include "app/gui/base/Chart.h"
#include "app/gui/base/SessionModel.h"

#include <QWidget>

namespace dwell {

// The Timeline tab: the tracks, their legend and the details drawer. Actions added with QWidget::addAction
// (exports, say) appear at the end of its context menu.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(SessionModel& session, QWidget* parent = nullptr);
    ~TimelineView() override;

    // The visible range and rows.
    std::unique_ptr<Chart> chart() const;

    // The names of zones and frames that contain the text, best match first, for a completer.
    QStringList completions(const QString& text) const;

public slots:
    // Selects the spans with the best matching name and goes to one. The same text again goes to the next,
    // and an empty text drops the name from the selection.
    void search(const QString& text);
    void findNext();
    void findPrevious();

signals:
    // Plain text for the status bar.
    void message(const QString& text);

private:
    SessionModel& m_session;
};

// The selection's range and threads. Needs no widget.
std::unique_ptr<Chart> makeTimelineChart(SnapshotPtr data, const Selection& selection);

} // namespace dwell
