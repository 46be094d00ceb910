#include "app/gui/timeline/Surface.h"

#include "app/gui/base/Strings.h"

#include <QFontInfo>
#include <QImage>
#include <QPaintEngine>
#include <QPainter>
#include <QPainterPath>

namespace dwell::timeline {
namespace {

constexpr int AnyWidth = 1 << 20;

// Whole letters, so that a box that grows by a pixel keeps its label.
int roundedRoom(const QFont& font, int room)
{
    const int letter = font.pixelSize() * 2 / 3;
    return std::max(room, 0) / letter * letter;
}

int variantOf(const QFont& font, int room)
{
    return room * 2 + int(font.bold());
}

} // namespace

Look::Look(const Theme& colors, const QFont& baseFont, double devicePixelRatio)
    : theme{colors}, scale{devicePixelRatio}, font{baseFont}
{
    font.setPixelSize(px(std::max(QFontInfo{baseFont}.pixelSize() - 1, 11)));
    boldFont = font;
    boldFont.setBold(true);
    textHeight = QFontMetrics{font}.height();
    line = textHeight + px(4);
}

int paperScaleOf(const QPainter& painter)
{
    const bool isImage = painter.paintEngine()->type() == QPaintEngine::Raster;
    return isImage ? std::clamp(int(painter.deviceTransform().m11()), 1, 4) : 1;
}

Look paperLook(int scale)
{
    Look look{Theme::paper(), QFont{}, double(scale)};
    look.line = Look{Theme::paper(), QFont{}, 1}.line * scale;
    return look;
}

TextCache::Entry TextCache::fitted(std::string_view text, const QFont& font, int room)
{
    const Entry whole = entry(text, font, AnyWidth);
    return whole.width <= room ? whole : entry(text, font, roundedRoom(font, room));
}

void TextCache::beginFrame()
{
    m_allowance = 250;
    m_isFrameIncomplete = false;
    // More than the largest screen shows, or a picture would never be complete.
    if (m_entries.size() > 60'000)
        m_entries.clear();
}

bool TextCache::canFitNow(std::string_view text, const QFont& font, int room)
{
    if (m_allowance > 0)
        return true;
    const Entry* whole = find(text, font, AnyWidth);
    const bool isReady = whole && (whole->width <= room || find(text, font, roundedRoom(font, room)));
    m_isFrameIncomplete |= !isReady;
    return isReady;
}

const TextCache::Entry* TextCache::find(std::string_view text, const QFont& font, int room) const
{
    const auto found = m_entries.constFind(
        {QByteArray::fromRawData(text.data(), qsizetype(text.size())), variantOf(font, room)});
    return found == m_entries.cend() ? nullptr : &*found;
}

TextCache::Entry TextCache::entry(std::string_view text, const QFont& font, int room)
{
    if (const Entry* found = find(text, font, room))
        return *found;
    --m_allowance;
    const QFontMetrics metrics{font};
    const QString line =
        room == AnyWidth ? toLine(text) : metrics.elidedText(toLine(text), Qt::ElideMiddle, room);
    Entry made{QStaticText{line}, metrics.horizontalAdvance(line)};
    made.text.setTextFormat(Qt::PlainText);
    return *m_entries.insert({QByteArray{text.data(), qsizetype(text.size())}, variantOf(font, room)}, made);
}

Surface::Surface(QPainter& painter, const Look& look, TextCache& texts, QImage* pixels)
    : m_painter{painter}, m_look{look}, m_texts{texts}, m_bounds{0, 0, AnyWidth, AnyWidth}
{
    if (pixels) {
        m_pixels = reinterpret_cast<QRgb*>(pixels->bits());
        m_stride = pixels->bytesPerLine() / qsizetype(sizeof(QRgb));
        m_bounds = pixels->rect();
    }
    m_clip = m_bounds;
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    m_painter.setFont(look.font);
}

void Surface::setClip(const QRect& clip)
{
    m_clip = clip & m_bounds;
    if (m_pixels)
        m_painter.setClipRect(m_clip);
}

void Surface::fill(const QRect& rect, QRgb color)
{
    const int left = std::max(rect.left(), m_clip.left());
    const int top = std::max(rect.top(), m_clip.top());
    const int width = std::min(rect.right(), m_clip.right()) - left + 1;
    const int height = std::min(rect.bottom(), m_clip.bottom()) - top + 1;
    if (width <= 0 || height <= 0)
        return;

    if (!m_pixels) {
        QList<QRect>& rects = m_layer[color];
        if (!rects.empty() && rects.back().topRight() == QPoint{left - 1, top} &&
            rects.back().height() == height)
            rects.back().setRight(left + width - 1);
        else
            rects.emplace_back(left, top, width, height);
        return;
    }
    QRgb* first = m_pixels + top * m_stride + left;
    const qsizetype stride = m_stride;
    if (width <= 4) {
        for (int x = 0; x < width; ++x) {
            for (int y = 0; y < height; ++y)
                first[y * stride + x] = color;
        }
        return;
    }
    std::fill_n(first, width, color);
    for (int y = 1; y < height; ++y)
        std::copy_n(first, width, first + y * stride);
}

void Surface::endLayer()
{
    QList<QRgb> colors = m_layer.keys();
    std::ranges::sort(colors);
    // An image takes far longer over one path of many rectangles than over each of them.
    const bool isImage = !colors.empty() && m_painter.paintEngine()->type() == QPaintEngine::Raster;
    for (const QRgb color : colors) {
        if (isImage) {
            for (const QRect& rect : m_layer[color])
                m_painter.fillRect(rect, QColor{color});
            continue;
        }
        QPainterPath path;
        path.setFillRule(Qt::WindingFill);
        for (const QRect& rect : m_layer[color])
            path.addRect(rect);
        m_painter.fillPath(path, QColor{color});
    }
    m_layer.clear();
}

void Surface::tint(const QRect& rect, QColor color, double opacity)
{
    endLayer();
    color.setAlphaF(float(opacity));
    if (rect.isValid() && rect.intersects(m_clip))
        m_painter.fillRect(rect & m_clip, color);
}

void Surface::outline(const QRect& rect, const QColor& color, int thickness)
{
    endLayer();
    fill({rect.left(), rect.top(), rect.width(), thickness}, color.rgb());
    fill({rect.left(), rect.bottom() + 1 - thickness, rect.width(), thickness}, color.rgb());
    fill({rect.left(), rect.top(), thickness, rect.height()}, color.rgb());
    fill({rect.right() + 1 - thickness, rect.top(), thickness, rect.height()}, color.rgb());
    endLayer();
}

void Surface::hatch(const QRect& rect)
{
    endLayer();
    if (!rect.isValid() || !rect.intersects(m_clip))
        return;
    // Each stroke is the part of x + y = sum that lies in the area, so neighbouring hatches line up.
    const QRect area = rect & m_clip;
    const int pitch = m_look.px(6);
    QPainterPath strokes;
    for (int sum = (area.left() + area.top() + pitch - 1) / pitch * pitch;
         sum <= area.right() + area.bottom(); sum += pitch) {
        const int first = std::max(area.left(), sum - area.bottom());
        const int last = std::min(area.right(), sum - area.top());
        if (m_pixels) {
            for (int x = first; x <= last; ++x)
                m_pixels[(sum - x) * m_stride + x] = theme().unknown.rgb();
        } else {
            strokes.moveTo(first, sum - first + 1);
            strokes.lineTo(last + 1, sum - last);
        }
    }
    if (!strokes.isEmpty())
        m_painter.strokePath(strokes, QPen{theme().unknown, 0.8, Qt::SolidLine, Qt::FlatCap});
}

void Surface::triangle(const QRect& rect, Qt::ArrowType direction, const QColor& color)
{
    endLayer();
    if (m_pixels ? !m_clip.intersects(rect) : !m_clip.contains(rect.center()))
        return;
    const QRectF box{rect};
    QPainterPath path{box.topLeft()};
    path.lineTo(direction == Qt::DownArrow ? box.topRight() : box.bottomLeft());
    path.lineTo(direction == Qt::DownArrow ? QPointF{box.center().x(), box.bottom()}
                                           : QPointF{box.right(), box.center().y()});
    path.closeSubpath();
    m_painter.setRenderHint(QPainter::Antialiasing, true);
    m_painter.fillPath(path, color);
    m_painter.setRenderHint(QPainter::Antialiasing, false);
}

int Surface::widthOf(std::string_view text, bool isBold)
{
    return m_texts.fitted(text, isBold ? m_look.boldFont : m_look.font, AnyWidth).width;
}

int Surface::text(const QRect& rect, std::string_view text, const TextStyle& style)
{
    endLayer();
    const QFont& font = style.isBold ? m_look.boldFont : m_look.font;
    const TextCache::Entry entry = m_texts.fitted(text, font, rect.width());
    const int spare = rect.width() - entry.width;
    const int indent = style.alignment == Qt::AlignLeft    ? 0
                       : style.alignment == Qt::AlignRight ? spare
                                                           : spare / 2;
    const QRect place{rect.left() + indent, rect.top() + (rect.height() - m_look.textHeight) / 2, entry.width,
                      m_look.textHeight};
    if (entry.width == 0 || (m_pixels ? !m_clip.intersects(place) : !m_clip.contains(place)))
        return entry.width;

    if (m_painter.font() != font)
        m_painter.setFont(font);
    if (m_painter.pen().color() != style.color || m_painter.pen().style() != Qt::SolidLine)
        m_painter.setPen(style.color);
    if (m_pixels)
        m_painter.drawStaticText(place.topLeft(), entry.text);
    else
        m_painter.drawText(place.left(), place.top() + QFontMetrics{font}.ascent(), entry.text.text());
    return entry.width;
}

LegendWriter::LegendWriter(Surface& surface, const QRect& area)
    : m_surface{surface}, m_room{area.adjusted(surface.look().px(6), 0, 0, 0)}
{
    surface.setClip(area);
}

void LegendWriter::add(std::string_view label, const std::function<void(const QRect&)>& paintSample)
{
    const Look& look = m_surface.look();
    const QRect sample{m_room.left(), m_room.center().y() - look.px(5), look.px(14), look.px(11)};
    const QRect words{sample.right() + look.px(5), m_room.top(), m_surface.widthOf(label), m_room.height()};
    if (words.right() > m_room.right())
        return;
    paintSample(sample);
    m_surface.text(words, label, {look.theme.mutedText});
    m_room.setLeft(words.right() + look.px(14));
}

} // namespace dwell::timeline
