#include "app/gui/charts/ChartFiles.h"

#include "app/gui/base/Strings.h"
#include "app/gui/base/Theme.h"
#include "core/base/Error.h"
#include "storage/export/TableFormats.h"
#include "storage/session/StagedFile.h"

#include <QBuffer>
#include <QGuiApplication>
#include <QPainter>
#include <QPdfWriter>
#include <QPicture>
#include <QSvgGenerator>

namespace dwell {
namespace {

constexpr QMargins Margins{16, 64, 16, 12}; // the heading stands in the top one

QSize pageSize(const Chart& chart, std::optional<QSize> size)
{
    return size ? *size : pageSizeOf(chart);
}

void paintOnto(const Chart& chart, QPaintDevice& device, QSize size)
{
    QPainter painter{&device};
    paintPage(chart, painter, size);
}

void writeSvg(const Chart& chart, QSize size, QIODevice& file)
{
    QSvgGenerator svg;
    svg.setOutputDevice(&file);
    svg.setResolution(paperResolution());
    svg.setSize(size);
    svg.setViewBox(QRect{{}, size});
    // Some releases of Qt write the title unescaped, so it holds none of the user's text.
    svg.setTitle("Chart");
    svg.setDescription("Made with Dwell");
    paintOnto(chart, svg, size);
}

void writePdf(const Chart& chart, QSize size, QIODevice& file)
{
    QPdfWriter pdf{&file};
    pdf.setTitle(chart.chartTitle());
    pdf.setCreator("Dwell");
    pdf.setResolution(paperResolution());
    pdf.setPageSize(QPageSize{QSizeF{size} / paperResolution(), QPageSize::Inch, {}, QPageSize::ExactMatch});
    pdf.setPageMargins({});
    paintOnto(chart, pdf, size);
}

} // namespace

// Text is measured at the screen's resolution, so every device is given that one.
int paperResolution()
{
    return QPicture{}.logicalDpiY();
}

QSize pageSizeOf(const Chart& chart)
{
    return chart.chartSize().grownBy(Margins);
}

void paintPage(const Chart& chart, QPainter& painter, QSize size)
{
    const Theme theme = Theme::paper();
    const QRect page{{}, size};
    const QRect area = page.marginsRemoved(Margins);
    painter.fillRect(page, theme.background);

    const auto write = [&](const QString& text, const QFont& font, const QColor& color, int baseline) {
        painter.setFont(font);
        painter.setPen(color);
        painter.drawText(area.left(), baseline,
                         QFontMetrics{font}.elidedText(text, Qt::ElideMiddle, area.width()));
    };
    QFont large = QGuiApplication::font();
    large.setBold(true);
    large.setPixelSize(17);
    write(chart.chartTitle(), large, theme.text, 28);
    write(chart.chartScope(), QGuiApplication::font(), theme.mutedText, 49);
    painter.setPen(theme.text);
    chart.paintChart(painter, area);
}

QByteArray toSvg(const Chart& chart)
{
    QBuffer content;
    content.open(QIODevice::WriteOnly);
    writeSvg(chart, pageSizeOf(chart), content);
    return content.data();
}

QImage renderChart(const Chart& chart, std::optional<QSize> size)
{
    const QSize page = pageSize(chart, size);
    const int scale = size ? 1 : 2;
    QImage image{page * scale, QImage::Format_RGB32};
    if (image.isNull())
        throw Error{"there is not enough memory for a picture of this size", "choose a smaller one"};
    image.setDevicePixelRatio(scale);
    paintOnto(chart, image, page);
    return image;
}

void exportChart(const Chart& chart, const std::string& path, std::optional<QSize> size)
{
    const auto isA = [name = toQString(path)](const char* suffix) {
        return name.endsWith(suffix, Qt::CaseInsensitive);
    };
    QBuffer content;
    content.open(QIODevice::WriteOnly);
    if (isA(".png"))
        renderChart(chart, size).save(&content, "png");
    else if (isA(".svg"))
        writeSvg(chart, pageSize(chart, size), content);
    else if (isA(".pdf"))
        writePdf(chart, pageSize(chart, size), content);
    else if (isA(".csv"))
        content.write(QByteArray::fromStdString(toCsv(chart.chartTable())));
    else
        throw Error{"cannot tell the format of " + path, "end the name in .png, .svg, .pdf or .csv"};
    writeExport(path, {content.data().constData(), std::size_t(content.size())});
}

} // namespace dwell
