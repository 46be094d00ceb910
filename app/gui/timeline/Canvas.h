#pragma once

#include "app/gui/base/Job.h"
#include "app/gui/base/SessionModel.h"
#include "app/gui/timeline/Hit.h"
#include "app/gui/timeline/Navigator.h"
#include "app/gui/timeline/WakeUps.h"
#include "core/model/Annotations.h"

#include <QAbstractScrollArea>
#include <QImage>

namespace dwell::timeline {

constexpr int DefaultNamesWidth = 210;

// The scrolling picture of the timeline and what is marked on it. Controls turns input into calls to it.
class Canvas : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit Canvas(SessionModel& session, QWidget* parent = nullptr);

    // What is on screen, or about to be.
    const Scene& scene();
    const Rows& rows() const { return m_rows; }
    const Look& look() const { return m_look; }
    QRect plot() const;
    QPoint toDevice(QPointF position) const;
    Nanos timeAt(QPointF position) const; // the nearest that is in view
    std::optional<Hit> hitAt(QPointF position);

    const Navigator& navigator() const { return m_navigator; }
    void navigate(const std::function<void(Navigator&)>& move);
    // A move that going back undoes.
    void jump(const std::function<void(Navigator&)>& move);
    // Going back returns to here. Call it before a move that is made in many small steps.
    void remember() { remember(m_navigator.view()); }

    const Folds& folds() const { return m_folds; }
    void setFolds(Folds folds);
    int namesWidth() const { return m_namesWidth; }
    void setNamesWidth(int width);

    // The one whose details show.
    const std::optional<Hit>& current() const { return m_current; }
    void setCurrent(const std::optional<Hit>& hit);
    // Makes it current and brings it into view.
    void goTo(const Hit& hit, bool mayZoom = true);
    // Brings this into view too, unless the user has clicked or moved since the last goTo.
    void widenTo(TimeRange range);
    void reveal(SectionId section, std::optional<LaneId> lane = {});

    void setHovered(const std::optional<Hit>& hit);
    void setDraggedRange(std::optional<TimeRange> range);
    Markers markers() const { return markersOf(m_scene.data->info()); }

    const JobBase& pickJob() const { return m_pickJob; }

    // Runs the work, and turns an Error into the failed signal.
    void guarded(const std::function<void()>& work);

signals:
    void viewChanged();
    void currentChanged();
    void failed(const QString& message);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    // What the picks and the samples were last sought for.
    struct PickRequest {
        SnapshotPtr data;
        std::vector<LaneId> lanes;
        TimeRange window;
        Nanos grain = 0;
    };

    struct Findings {
        std::shared_ptr<const Picks> picks;
        std::shared_ptr<const Picks> late;
        std::shared_ptr<const SampleRuns> samples;
    };

    void remember(TimeRange view);
    QSize deviceSize() const;
    void takeSnapshot();
    void takeSelection();
    void updateLook();
    void updateRows();
    void updateScrollBars();
    void invalidate();
    void requestPicks();
    void paintMarks(Surface& surface);
    void paintMarkers(Surface& surface, std::vector<Flag>& flags);

    SessionModel& m_session;
    Look m_look;
    TextCache m_texts;
    Navigator m_navigator;
    Folds m_folds;
    Rows m_rows;
    int m_namesWidth = DefaultNamesWidth;

    Scene m_scene;
    bool m_isSceneStale = true;
    QImage m_image; // of the scene alone, so that moving the pointer costs no queries
    bool m_isImageStale = true;
    QString m_failure;

    std::optional<Hit> m_current;
    std::optional<TimeRange> m_viewGoneTo;
    std::optional<Hit> m_hovered;
    std::optional<TimeRange> m_draggedRange;
    std::vector<WakeUp> m_wakeUps; // of the current one

    PickRequest m_pickRequest;
    Job<Findings> m_pickJob;
};

} // namespace dwell::timeline
