#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Selection.h"

#include <QJsonObject>

namespace dwell {

// These read what anyone may have written, and leave out what makes no sense.

QJsonValue toJson(std::optional<TimeRange> range);
std::optional<TimeRange> rangeIn(const QJsonValue& json);

// For the same session, also after symbols were added to it.
QJsonObject toJson(const Snapshot& data, const Selection& selection);
Selection selectionIn(const Snapshot& data, const QJsonObject& json);

} // namespace dwell
