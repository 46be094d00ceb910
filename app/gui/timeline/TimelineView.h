#pragma once

#include "app/gui/base/Chart.h"
#include "app/gui/base/Job.h"
#include "app/gui/base/SessionModel.h"

#include <QWidget>

class QLabel;

namespace dwell {

namespace timeline {
class Canvas;
class Controls;
class DetailsDrawer;
} // namespace timeline

// The Timeline tab: the tracks, their legend and the details drawer. Actions added with QWidget::addAction
// (exports, say) appear at the end of its context menu.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(SessionModel& session, QWidget* parent = nullptr);
    ~TimelineView() override;

    timeline::Canvas& canvas() const { return *m_canvas; }
    timeline::Controls& controls() const { return *m_controls; }

    // The visible range and rows.
    std::unique_ptr<Chart> chart() const;

    // The names of zones and frames that contain the text, best match first, for a completer.
    QStringList completions(const QString& text);

public slots:
    // Selects the spans with the best matching name and marks one. The same text again goes to the next,
    // and an empty text drops the name from the selection.
    void search(const QString& text);
    // Asks for one by name.
    void findTrack();
    void findNext();
    void findPrevious();
    // Comes to the front at the next late span, or with no deadline the next outlier.
    void findMiss(dwell::Direction direction);

signals:
    // Plain text for the status bar.
    void message(const QString& text);

private:
    using Found = std::optional<SpanRef>;

    QLayout* makeFooter();
    void showDetails();
    void updateNotice();
    void find(Direction direction, bool mayZoom = true);
    void findAmong(Selection chosen, bool wantsLate, Direction direction, bool mayZoom);
    void findLongest();
    void showSelection();
    void seek(Job<Found>::Work work, bool mayZoom = true, bool wantsLate = false);
    void learnSpanNames(const std::function<void()>& then);
    void selectBestMatch(const QString& text);
    std::vector<NameId> matchingNames(const QString& text) const;

    SessionModel& m_session;
    timeline::Canvas* m_canvas;
    timeline::Controls* m_controls = nullptr;
    timeline::DetailsDrawer* m_drawer = nullptr;
    QLabel* m_notice;
    Job<Found> m_seekJob;

    // The catalog does not say which names are those of spans. Until that is known, any may be.
    std::vector<bool> m_isSpanName;
    std::weak_ptr<const Snapshot> m_namedSnapshot;
    Job<std::vector<bool>> m_namesJob;
};

// The selection's range and threads. Needs no widget.
std::unique_ptr<Chart> makeTimelineChart(SnapshotPtr data, const Selection& selection);

} // namespace dwell
