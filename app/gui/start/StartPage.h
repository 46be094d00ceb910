#pragma once

#include "app/gui/recording/RecordRequest.h"

#include <QWidget>

class QTabBar;

namespace dwell {

class AttachForm;
class LaunchForm;
class RecentList;
class RecordForm;

class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    RecentList& recentList() const { return *m_recent; }
    // Records what the form in front describes.
    void submit();
    // Brings up the form for this request, filled in, without starting anything.
    void propose(const RecordRequest& request);
    void showFailure(const RecordRequest& request, const QString& message);

signals:
    void recordRequested(const dwell::RecordRequest& request);
    void browseRequested();

protected:
    void showEvent(QShowEvent* event) override;

private:
    RecordForm& form() const;

    QTabBar* m_tabs;
    LaunchForm* m_launch;
    AttachForm* m_attach;
    RecentList* m_recent;
};

} // namespace dwell
