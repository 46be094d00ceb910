#pragma once

#include "app/gui/base/SessionModel.h"

class QMenu;
class QWidget;

namespace dwell {

// Named selections are kept in the session, like notes. The owner must not outlive the model.

// Asks for a name for the present selection.
void nameSelection(QWidget& owner, SessionModel& session);
// Replaces the menu's entries with one for each name, and a menu that removes them.
void listNamedSelections(QMenu& menu, QWidget& owner, SessionModel& session);

} // namespace dwell
