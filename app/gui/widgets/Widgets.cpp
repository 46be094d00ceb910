#include "app/gui/widgets/Widgets.h"

#include "app/gui/base/Strings.h"
#include "app/gui/widgets/Appearance.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QHelpEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QStylePainter>
#include <QTabWidget>
#include <QToolButton>
#include <QToolTip>

namespace dwell {
namespace {

QBoxLayout* makeBox(QBoxLayout::Direction direction, QWidget* owner, int spacing)
{
    auto* box = new QBoxLayout{direction, owner};
    box->setContentsMargins({});
    box->setSpacing(spacing);
    return box;
}

void listInOrder(const QLayout& layout, QList<QWidget*>& widgets)
{
    for (int index = 0; index < layout.count(); ++index) {
        QLayoutItem& item = *layout.itemAt(index);
        QWidget* widget = item.widget();
        if (widget && (widget->focusPolicy() & Qt::TabFocus))
            widgets.append(widget);
        else if (const QLayout* inner = widget ? widget->layout() : item.layout())
            listInOrder(*inner, widgets);
    }
}

} // namespace

QLabel* makeLabel(const QString& text, const char* styleRole)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    setStyleRole(*label, styleRole);
    return label;
}

QLabel* makeParagraph(const QString& text, const char* styleRole)
{
    QLabel* label = makeLabel(text, styleRole);
    label->setWordWrap(true);
    label->setMinimumWidth(1); // or one long word would widen the window
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QLineEdit* makeField(const char* name, const QString& placeholder, const QString& title)
{
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setPlaceholderText(placeholder);
    field->setAccessibleName(title.isEmpty() ? placeholder : title);
    field->setMaxLength(1 << 20);
    setStyleRole(*field, "field");
    return field;
}

QComboBox* makeDropDown(const QString& title, const QStringList& entries)
{
    auto* list = new QComboBox;
    list->setAccessibleName(title);
    list->setToolTip(title);
    list->addItems(entries);
    return list;
}

QToolButton* makeFlatButton(const QIcon& icon, const QString& text)
{
    auto* button = new QToolButton;
    button->setIcon(icon);
    button->setText(text);
    button->setFocusPolicy(Qt::TabFocus);
    button->setToolButtonStyle(icon.isNull() ? Qt::ToolButtonTextOnly : Qt::ToolButtonTextBesideIcon);
    setStyleRole(*button, "flat");
    return button;
}

QToolButton* makeIconButton(const QIcon& icon, const QString& purpose)
{
    QToolButton* button = makeFlatButton(icon, purpose);
    button->setToolButtonStyle(Qt::ToolButtonIconOnly);
    button->setToolTip(purpose);
    return button;
}

QBoxLayout* makeColumn(QWidget* owner, int spacing)
{
    return makeBox(QBoxLayout::TopToBottom, owner, spacing);
}

QBoxLayout* makeRow(QWidget* owner, int spacing)
{
    return makeBox(QBoxLayout::LeftToRight, owner, spacing);
}

QBoxLayout* makeCard(QFrame& frame)
{
    setStyleRole(frame, "card");
    QBoxLayout* column = makeColumn(&frame, 6);
    column->setContentsMargins(12, 8, 12, 8);
    return column;
}

QWidget* makeScrolling(QWidget* content)
{
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setAccessibleName("Scrolling area");
    area->setWidget(content);
    return area;
}

QSplitter* split(Qt::Orientation orientation, QWidget* first, QWidget* second, int percent)
{
    auto* splitter = new QSplitter{orientation};
    splitter->setHandleWidth(8);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({100 * percent, 100 * (100 - percent)});
    return splitter;
}

QTabWidget* makeTabs(std::initializer_list<std::pair<const char*, QWidget*>> pages)
{
    auto* tabs = new QTabWidget;
    setStyleRole(*tabs, "inner");
    for (const auto& [title, page] : pages)
        tabs->addTab(page, title);
    return tabs;
}

void followLayoutWithTab(QWidget& widget)
{
    QList<QWidget*> widgets;
    listInOrder(*widget.layout(), widgets);
    for (qsizetype index = 1; index < widgets.size(); ++index)
        QWidget::setTabOrder(widgets[index - 1], widgets[index]);
}

void reveal(QWidget& widget)
{
    for (QWidget* inner = &widget; inner->parentWidget(); inner = inner->parentWidget()) {
        QWidget* outer = inner->parentWidget();
        if (auto* area = qobject_cast<QScrollArea*>(outer)) {
            QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
            area->ensureWidgetVisible(&widget);
        }
        if (auto* tabs = qobject_cast<QTabWidget*>(outer->parentWidget()); tabs && tabs->indexOf(inner) >= 0)
            tabs->setCurrentWidget(inner);
    }
}

ElidedLabel::ElidedLabel(const char* styleRole, Qt::TextElideMode mode) : m_mode{mode}
{
    setTextFormat(Qt::PlainText);
    setStyleRole(*this, styleRole);
}

bool ElidedLabel::event(QEvent* event)
{
    if (event->type() == QEvent::ToolTip && !wordWrap() && sizeHint().width() > width()) {
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), toRichText(text()), this);
        return true;
    }
    return QLabel::event(event);
}

void ElidedLabel::paintEvent(QPaintEvent* event)
{
    if (wordWrap())
        return QLabel::paintEvent(event);
    const QRect area = contentsRect();
    const bool fits = fontMetrics().horizontalAdvance(text()) <= area.width();
    QStylePainter{this}.drawItemText(area, int(alignment()), palette(), isEnabled(),
                                     fits ? text() : fontMetrics().elidedText(text(), m_mode, area.width()),
                                     foregroundRole());
}

Footnote::Footnote() : m_text{new ElidedLabel{"muted", Qt::ElideRight}}, m_more{makeFlatButton({}, "More")}
{
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    setStyleRole(*m_more, "link");
    QBoxLayout* row = makeRow(this, 4);
    row->addWidget(m_text, 1);
    row->addWidget(m_more, 0, Qt::AlignBottom);
    connect(m_more, &QToolButton::clicked, this, [this] {
        m_text->setWordWrap(!m_text->wordWrap());
        updateButton();
    });
    hide();
}

void Footnote::setText(const QString& text)
{
    m_text->setText(text);
    setVisible(!text.isEmpty());
    updateButton();
}

void Footnote::resizeEvent(QResizeEvent*)
{
    updateButton();
}

void Footnote::updateButton()
{
    m_more->setText(m_text->wordWrap() ? "Less" : "More");
    m_more->setVisible(m_text->fontMetrics().horizontalAdvance(m_text->text()) > width());
}

CodeBox::CodeBox(const QString& code) : m_label{makeParagraph({})}
{
    setStyleRole(*this, "code");
    m_label->setFont(fixedFont());
    setCode(code);

    QToolButton* copy = makeIconButton(icon("copy", &Theme::mutedText), "Copy");
    connect(copy, &QToolButton::clicked, this, [this, copy] {
        QGuiApplication::clipboard()->setText(m_code);
        QToolTip::showText(copy->mapToGlobal(QPoint{}), "Copied", copy);
    });

    QBoxLayout* row = makeRow(this);
    row->setContentsMargins(8, 4, 4, 4);
    row->addWidget(m_label, 1);
    row->addWidget(copy, 0, Qt::AlignTop);
}

void CodeBox::setCode(const QString& code)
{
    constexpr int LongestShown = 600;
    m_code = code;
    m_label->setText(code.size() > LongestShown ? code.left(LongestShown) + "…" : code);
}

Notice::Notice()
    : m_text{makeParagraph({}, "muted")}, m_button{new QPushButton}, m_column{makeColumn(this, 12)}
{
    m_text->setAlignment(Qt::AlignCenter);
    m_column->setContentsMargins(16, 4, 16, 4);
    m_column->addStretch();
    m_column->addWidget(m_text);
    m_column->addWidget(m_button, 0, Qt::AlignHCenter);
    m_column->addStretch();
    m_button->hide();
    connect(m_button, &QPushButton::clicked, this, [this] { std::function{m_action}(); });
}

void Notice::setText(const QString& text)
{
    m_text->setText(text);
}

void Notice::setButton(const QString& label, std::function<void()> action)
{
    m_action = std::move(action);
    m_button->setText(label);
    m_button->setVisible(!label.isEmpty());
}

void Notice::addCode(const QString& code)
{
    auto* box = new CodeBox{code};
    box->setFixedWidth(fontMetrics().averageCharWidth() * 90);
    QBoxLayout* row = makeRow();
    row->addStretch();
    row->addWidget(box);
    row->addStretch();
    m_column->insertLayout(m_column->indexOf(m_button), row);
}

} // namespace dwell
