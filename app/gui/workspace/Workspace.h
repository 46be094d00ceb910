#pragma once

#include "app/gui/base/SessionModel.h"

#include <QPointer>
#include <QWidget>

class QTabWidget;

namespace dwell {

// How the user left a session: the selection, the tabs in front, the dividers, the panels' options and the
// timeline's place. It is kept among the settings, so that looking at a file never changes it.
class Workspace {
public:
    // Once the views are made.
    Workspace(SessionModel& session, QTabWidget& views);

    void remember(const std::string& path) const;
    void restore(const std::string& path);

private:
    SessionModel& m_session;
    QTabWidget& m_views;
    std::map<QString, QPointer<QWidget>> m_parts; // by a name that holds from one opening to the next
};

} // namespace dwell
