#include "app/gui/views/Views.h"

#include "app/gui/timeline/TimelineView.h"
#include "app/gui/views/ExportMenu.h"

namespace dwell {

QWidget* makeTimelineView(SessionModel& session)
{
    auto* view = new TimelineView{session};
    view->addActions((new ExportMenu{*view, "Timeline", [view] { return view->chart(); }})->actions());
    return view;
}

} // namespace dwell
