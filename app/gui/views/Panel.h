#pragma once

#include "app/gui/base/Job.h"
#include "app/gui/base/SessionModel.h"
#include "app/gui/views/Pace.h"

#include <QFrame>
#include <QTimer>

class QBoxLayout;
class QLabel;
class QToolButton;

namespace dwell {

class ExportMenu;
class Footnote;
class Notice;

// A card that answers one question about the session's selection: its title, its scope, the answer and a way
// to export it. It computes on another thread and only while visible, and keeps the old answer until the new
// one arrives.
class Panel : public QFrame {
    Q_OBJECT

public:
    // Turns the session's selection into the one that this panel looks at. A list to choose from leaves out
    // what is chosen in it, for example. With no result the panel waits.
    using Focus = std::function<std::optional<Selection>(Selection)>;

    void setFocusOfSelection(Focus focus) { m_focus = std::move(focus); }
    void addControl(QWidget* control);
    // Call it when the focus would give another result.
    void refresh();
    // Call it when the same selection needs another answer.
    void invalidate();

    QString scope() const;
    // Whether what is shown answers the latest snapshot and selection.
    bool isCurrent() const;

signals:
    void answered();

protected:
    // Views link to a panel by its `name`.
    Panel(SessionModel& session, std::string_view name, const QString& title);

    using Presentation = std::function<void()>;
    // Runs on another thread, so it must not touch the panel. What it returns runs on this one.
    using Work = std::function<Presentation(const Snapshot&, const Selection&, std::stop_token)>;
    virtual Work work() = 0;

    SessionModel& session() const { return m_session; }
    void setContent(QWidget* content, ExportMenu* exports);
    void setHeading(const QString& title, const QString& scope);
    void showContent();
    // Offers to clear the selection if that narrows it.
    void showEmpty(const QString& reason);
    void setFootnote(const QString& text);

    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Question {
        SnapshotPtr data;
        Selection selection;

        bool operator==(const Question&) const = default;
    };

    std::optional<Question> question() const;
    void showNotice(const QString& text, const QString& button, std::function<void()> action);
    void abandon(const QString& why);

    SessionModel& m_session;
    Focus m_focus;
    std::optional<Question> m_asked;
    std::optional<Question> m_answered;
    Job<Presentation> m_job;
    Pace m_pace{4, [this] { refresh(); }};
    QTimer m_patience;

    QLabel* m_title;
    QLabel* m_scope;
    QToolButton* m_cancel;
    QToolButton* m_export;
    QBoxLayout* m_header;
    QBoxLayout* m_column;
    QWidget* m_content = nullptr;
    Notice* m_notice;
    Footnote* m_footnote;
};

} // namespace dwell
