#pragma once

#include "app/gui/recording/RepeatedRecording.h"

class QWidget;

namespace dwell {

// Shows both commands, since a session may come from anyone, and lets the user change them or leave the base
// as it is. It does not wait. If it `shiftsSides`, the present candidate becomes the base.
void askHowToRepeat(QWidget* parent, const RepeatRequest& proposed, const QString& warning, bool shiftsSides,
                    std::function<void(const RepeatRequest&)> accepted);

} // namespace dwell
