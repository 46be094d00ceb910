#pragma once

#include <QFrame>
#include <QLabel>

#include <functional>

class QBoxLayout;
class QComboBox;
class QLineEdit;
class QPushButton;
class QSplitter;
class QTabWidget;
class QToolButton;

namespace dwell {

// Small pieces that every page uses. All text given to them is plain.

QLabel* makeLabel(const QString& text, const char* styleRole = "");
// Wraps, and can be selected and copied.
QLabel* makeParagraph(const QString& text, const char* styleRole = "");
// The title is what a screen reader calls it. Without one, that is the placeholder.
QLineEdit* makeField(const char* name, const QString& placeholder, const QString& title = {});
QComboBox* makeDropDown(const QString& title, const QStringList& entries = {});
QToolButton* makeFlatButton(const QIcon& icon, const QString& text);
// Its purpose is the tooltip.
QToolButton* makeIconButton(const QIcon& icon, const QString& purpose);

// Without margins.
QBoxLayout* makeColumn(QWidget* owner = nullptr, int spacing = 8);
QBoxLayout* makeRow(QWidget* owner = nullptr, int spacing = 8);
// Gives the frame a border and returns the column inside it.
QBoxLayout* makeCard(QFrame& frame);
QWidget* makeScrolling(QWidget* content);
// Two panels with a handle between them. The first starts with `percent` of the room.
QSplitter* split(Qt::Orientation orientation, QWidget* first, QWidget* second, int percent);

// Tabs inside a view.
QTabWidget* makeTabs(std::initializer_list<std::pair<const char*, QWidget*>> pages);

// Makes Tab visit what is in the widget in the order of its layouts, and not in that of their making.
void followLayoutWithTab(QWidget& widget);
// Turns to every tab, and scrolls every area, that the widget is in.
void reveal(QWidget& widget);

// One line that is shortened to fit, with the whole of it in a tooltip.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const char* styleRole = "", Qt::TextElideMode mode = Qt::ElideMiddle);

    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode m_mode;
};

// One line of notes, with a button that unfolds the rest. It takes no room without text.
class Footnote : public QWidget {
public:
    Footnote();

    void setText(const QString& text);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void updateButton();

    QLabel* m_text;
    QToolButton* m_more;
};

// A command or a piece of source, with a button that copies it.
class CodeBox : public QFrame {
    Q_OBJECT

public:
    explicit CodeBox(const QString& code = {});

    const QString& code() const { return m_code; }
    void setCode(const QString& code);

private:
    QString m_code;
    QLabel* m_label;
};

// Stands in for content that is missing: why, and what to do next.
class Notice : public QWidget {
public:
    Notice();

    void setText(const QString& text);
    // An empty label removes the button.
    void setButton(const QString& label, std::function<void()> action = {});
    void addCode(const QString& code);

private:
    QLabel* m_text;
    QPushButton* m_button;
    QBoxLayout* m_column;
    std::function<void()> m_action;
};

} // namespace dwell
