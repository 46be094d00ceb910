#include "app/gui/stacks/FlameWidget.h"

#include "app/gui/base/Strings.h"
#include "app/gui/widgets/History.h"

#include <QKeyEvent>
#include <QPainter>
#include <QPointer>
#include <QScrollBar>
#include <QToolTip>

namespace dwell {

FlameWidget::FlameWidget() : m_look{Theme::of(palette()), font(), devicePixelRatioF()}
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Flame graph");
    // A bar that came and went would change the width, and with it the depth.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    viewport()->setMouseTracking(true);
}

void FlameWidget::setTree(std::shared_ptr<ProfileTree> tree)
{
    const ProfileTree* old = m_flame.tree.get();
    const bool isAlike = old && old->branches.options() == tree->branches.options() &&
                         old->profile->kind == tree->profile->kind &&
                         old->profile->costs.grouping == tree->profile->costs.grouping;
    m_current = isAlike ? tree->branches.follow(old->branches.pathOf(m_current)) : BranchId::Root;
    m_flame.tree = std::move(tree);
    if (!isAlike) {
        m_zooms.resize(1);
        verticalScrollBar()->setValue(0);
    }
    layOut();
}

void FlameWidget::setSelected(std::optional<FunctionId> function)
{
    m_flame.selected = function;
    repaintImage();
}

void FlameWidget::setMatches(std::shared_ptr<const Matches> matches)
{
    m_flame.matches = std::move(matches);
    repaintImage();
}

std::vector<Label> FlameWidget::zoomPath() const
{
    return m_zooms.back();
}

void FlameWidget::zoomTo(BranchId id)
{
    if (id != m_flame.zoom)
        rememberZoom();
    if (id == BranchId::Root)
        m_zooms.resize(1);
    else if (id != m_flame.zoom)
        m_zooms.push_back(m_flame.tree->branches.pathOf(id));
    layOut();
    // What lies below it is what the zoom is for.
    QScrollBar* bar = verticalScrollBar();
    const int top = m_flame.tree->branches[id].depth * m_look.line;
    if (top < bar->value() || top > bar->value() + bar->pageStep() / 2)
        bar->setValue(top - 2 * m_look.line);
}

void FlameWidget::rememberZoom()
{
    History::record(*this, [self = QPointer{this}, zooms = m_zooms]() mutable {
        if (!self)
            return;
        std::swap(self->m_zooms, zooms);
        self->layOut();
    });
}

void FlameWidget::zoomBack()
{
    if (m_zooms.size() > 1)
        rememberZoom();
    m_zooms.resize(std::max<std::size_t>(m_zooms.size() - 1, 1));
    layOut();
}

int FlameWidget::columns() const
{
    return int(std::ceil(viewport()->width() * m_look.scale));
}

QRect FlameWidget::graphArea() const
{
    return {0, 0, columns(), std::max(int(viewport()->height() * m_look.scale) - m_look.line * 5 / 4, 1)};
}

const FlameBox* FlameWidget::boxUnder(QPointF position) const
{
    const QPoint point{int(position.x() * m_look.scale), int(position.y() * m_look.scale)};
    return graphArea().contains(point)
               ? boxAt(m_rows, (point.y() + verticalScrollBar()->value()) / m_look.line, point.x())
               : nullptr;
}

const FlameBox* FlameWidget::boxOf(BranchId id) const
{
    const auto depth = std::size_t(m_flame.tree->branches[id].depth);
    if (depth >= m_rows.size())
        return nullptr;
    const auto found = std::ranges::find(m_rows[depth], id, &FlameBox::id);
    return found == m_rows[depth].end() ? nullptr : &*found;
}

QRect FlameWidget::deviceRectOf(BranchId id) const
{
    const FlameBox* box = boxOf(id);
    const int top = m_flame.tree->branches[id].depth * m_look.line - verticalScrollBar()->value();
    return box ? QRect{box->run.left, top, box->run.width(), m_look.line - int(m_look.scale)} : QRect{};
}

QRect FlameWidget::rectOf(BranchId id) const
{
    const QRect rect = deviceRectOf(id);
    return {rect.topLeft() / m_look.scale, rect.size() / m_look.scale};
}

std::optional<BranchId> FlameWidget::neighbour(int key) const
{
    const FlameBox* box = boxOf(m_current);
    if (!box)
        return m_flame.zoom;
    const Branch branch = m_flame.tree->branches[m_current];
    if (key == Qt::Key_Up)
        return branch.parent;
    if (key == Qt::Key_Down) {
        const FlameBox* child = boxAt(m_rows, branch.depth + 1, box->run.left);
        return child && child->narrowCount == 0 ? std::optional{child->id} : std::nullopt;
    }
    const std::vector<FlameBox>& row = m_rows[std::size_t(branch.depth)];
    const int step = key == Qt::Key_Left ? -1 : 1;
    for (auto index = box - row.data() + step; index >= 0 && index < std::ssize(row); index += step) {
        if (row[std::size_t(index)].narrowCount == 0)
            return row[std::size_t(index)].id;
    }
    return std::nullopt;
}

void FlameWidget::choose(BranchId id)
{
    m_current = id;
    viewport()->update();
    emit functionChosen(m_flame.tree->branches[id].label.function());
}

void FlameWidget::updateLook()
{
    m_look = {Theme::of(palette()), font(), devicePixelRatioF()};
    m_texts.clear();
    layOut();
}

void FlameWidget::layOut()
{
    if (!m_flame.tree)
        return;
    m_flame.zoom = m_flame.tree->branches.follow(m_zooms.back());
    m_rows = layOutFlame(m_flame.tree->branches, m_flame.zoom, columns());
    m_hovered.reset();
    const int height = graphArea().height();
    verticalScrollBar()->setRange(0, std::max(int(m_rows.size()) * m_look.line - height, 0));
    verticalScrollBar()->setPageStep(height);
    verticalScrollBar()->setSingleStep(m_look.line);
    repaintImage();
    emit zoomChanged();
}

void FlameWidget::repaintImage()
{
    m_isImageStale = true;
    viewport()->update();
}

bool FlameWidget::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::Leave) {
        m_hovered.reset();
        viewport()->update();
    }
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QString text;
    if (const FlameBox* box = boxUnder(help->pos()))
        text = box->narrowCount == 0 ? m_flame.tree->toolTipOf(box->id)
                                     : toQString(formatCount(box->narrowCount) +
                                                 " more, too narrow to draw. The trees below list them all.");
    QToolTip::showText(help->globalPos(), text, viewport());
    return true;
}

void FlameWidget::paintEvent(QPaintEvent*)
{
    if (devicePixelRatioF() != m_look.scale)
        updateLook();
    const QRect area = graphArea();
    if (std::exchange(m_isImageStale, false)) {
        m_image =
            QImage{columns(), int(std::ceil(viewport()->height() * m_look.scale)), QImage::Format_RGB32};
        m_image.fill(m_look.theme.background);
        if (m_flame.tree) {
            QPainter painter{&m_image};
            timeline::Surface surface{painter, m_look, m_texts, &m_image};
            m_texts.beginFrame();
            paintFlame(surface, m_flame, m_rows, area, verticalScrollBar()->value());
            paintFlameLegend(surface, m_flame,
                             {0, m_image.height() - m_look.line, area.width(), m_look.line});
        }
    }
    QPainter painter{viewport()};
    painter.scale(1 / m_look.scale, 1 / m_look.scale);
    painter.drawImage(0, 0, m_image);
    timeline::Surface surface{painter, m_look, m_texts};
    surface.setClip(area);
    if (m_hovered)
        surface.tint(deviceRectOf(*m_hovered), m_look.theme.text, 0.16);
    if (m_flame.tree && hasFocus() && boxOf(m_current))
        surface.outline(deviceRectOf(m_current), m_look.theme.text, m_look.px(1));
}

void FlameWidget::resizeEvent(QResizeEvent*)
{
    repaintImage();
    layOut();
}

void FlameWidget::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        updateLook();
    QAbstractScrollArea::changeEvent(event);
}

void FlameWidget::scrollContentsBy(int, int)
{
    m_hovered.reset();
    repaintImage();
}

void FlameWidget::mouseMoveEvent(QMouseEvent* event)
{
    const FlameBox* box = boxUnder(event->position());
    const auto hovered = box && box->narrowCount == 0 ? std::optional{box->id} : std::nullopt;
    if (std::exchange(m_hovered, hovered) == hovered)
        return;
    viewport()->update();
    // Once a tooltip shows, it keeps up with the pointer.
    if (QToolTip::isVisible()) {
        QHelpEvent help{QEvent::ToolTip, event->position().toPoint(), event->globalPosition().toPoint()};
        viewportEvent(&help);
    }
}

void FlameWidget::mousePressEvent(QMouseEvent* event)
{
    const FlameBox* box = boxUnder(event->position());
    if (event->button() & (Qt::BackButton | Qt::ForwardButton))
        event->ignore();
    else if (event->button() == Qt::LeftButton && m_flame.tree)
        choose(box && box->narrowCount == 0 ? box->id : BranchId::Root);
}

void FlameWidget::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const FlameBox* box = boxUnder(event->position()); box && event->button() == Qt::LeftButton)
        zoomTo(box->id);
    else
        mousePressEvent(event);
}

void FlameWidget::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    const bool isArrow =
        key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_Left || key == Qt::Key_Right;
    if (!m_flame.tree)
        return QAbstractScrollArea::keyPressEvent(event);
    if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        zoomTo(m_current);
    } else if (key == Qt::Key_Backspace) {
        zoomBack();
    } else if (key == Qt::Key_Home || (key == Qt::Key_Escape && m_flame.zoom != BranchId::Root)) {
        zoomTo(BranchId::Root);
    } else if (key == Qt::Key_T && m_flame.selected) {
        emit timelineWanted();
    } else if (!isArrow) {
        QAbstractScrollArea::keyPressEvent(event);
    } else if (const std::optional<BranchId> next = neighbour(key)) {
        choose(*next);
        QScrollBar* bar = verticalScrollBar();
        const int top = m_flame.tree->branches[*next].depth * m_look.line;
        bar->setValue(std::min(std::max(bar->value(), top + m_look.line - bar->pageStep()), top));
    }
}

} // namespace dwell
