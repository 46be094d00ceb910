#pragma once

#include "app/gui/base/Job.h"

#include <QFrame>

class QLabel;
class QToolButton;
class QTreeWidget;

namespace dwell {

class RecentList : public QFrame {
    Q_OBJECT

public:
    RecentList();

    void reload();

signals:
    void openRequested(const std::string& path);
    // The user has agreed, and the file is about to go.
    void deleting(const std::string& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Entry;

    void showEntries(const std::vector<Entry>& entries);
    void updateButtons();
    void removeChosen();

    QTreeWidget* m_list;
    QLabel* m_empty;
    QToolButton* m_remove;
    Job<std::vector<Entry>> m_job;
};

} // namespace dwell
