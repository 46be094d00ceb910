#pragma once

#include "core/model/Table.h"

#include <QRect>
#include <QString>

class QPainter;

namespace dwell {

// Anything that can be exported as a picture and as a table. All of it works without being shown, and
// returns when it is done. paintChart and chartTable throw Error for a damaged file.
class Chart {
public:
    virtual ~Chart() = default;

    // Plain text, which the exporter puts above the picture.
    virtual QString chartTitle() const = 0;
    virtual QString chartScope() const = 0;

    virtual QSize chartSize() const = 0;
    // With axes and a legend, in the colours of Theme::paper(), on an image, SVG or PDF device.
    virtual void paintChart(QPainter& painter, const QRect& area) const = 0;

    virtual Table chartTable() const = 0;
};

} // namespace dwell
