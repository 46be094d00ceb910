#pragma once

#include "app/gui/stacks/FlamePainter.h"

#include <QAbstractScrollArea>
#include <QImage>

namespace dwell {

// A flame graph to point at, zoom and walk through, with its legend below.
class FlameWidget : public QAbstractScrollArea {
    Q_OBJECT

public:
    FlameWidget();

    const Flame& flame() const { return m_flame; }
    // The zoom and the current box stay, as far as the new tree has them.
    void setTree(std::shared_ptr<ProfileTree> tree);
    void setSelected(std::optional<FunctionId> function);
    void setMatches(std::shared_ptr<const Matches> matches);

    std::vector<Label> zoomPath() const;
    void zoomTo(BranchId id);
    void zoomBack();

    // In device pixels.
    int columns() const;
    // In the viewport. Empty if it has no box.
    QRect rectOf(BranchId id) const;

signals:
    void functionChosen(std::optional<dwell::FunctionId> function);
    void timelineWanted();
    void zoomChanged();

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRect graphArea() const;
    const FlameBox* boxUnder(QPointF position) const;
    const FlameBox* boxOf(BranchId id) const;
    QRect deviceRectOf(BranchId id) const;
    std::optional<BranchId> neighbour(int key) const;
    void choose(BranchId id);
    void rememberZoom();
    void updateLook();
    void layOut();
    void repaintImage();

    Flame m_flame;
    FlameRows m_rows;
    // Paths, which a newer tree understands too. The last is the present one.
    std::vector<std::vector<Label>> m_zooms{1};
    BranchId m_current = BranchId::Root;
    std::optional<BranchId> m_hovered;

    timeline::Look m_look;
    timeline::TextCache m_texts;
    QImage m_image; // without the marks, so that moving the pointer costs little
    bool m_isImageStale = true;
};

} // namespace dwell
