#include "app/gui/widgets/Appearance.h"

#include <QApplication>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QSettings>
#include <QStyle>
#include <QSvgRenderer>
#include <QWidget>

namespace dwell {
namespace {

constexpr auto AppearanceKey = "window/appearance";

constexpr auto StyleSheet = R"(
QAbstractItemView { activate-on-singleclick: 0; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QToolBar { border: none; border-bottom: 1px solid $line; padding: 4px 6px; spacing: 4px; background: $window; }
QStatusBar { border-top: 1px solid $line; }
QStatusBar::item { border: none; }
QStatusBar QLabel { padding: 0 8px; }
QToolTip { color: $text; background: $base; border: 1px solid $edge; }
/* Fusion outlines a box in a darker shade of the window, which a dark theme hides. */
QCheckBox::indicator, QTreeView::indicator { width: 12px; height: 12px; border: 1px solid $muted; border-radius: 2px; background: $base; }
QCheckBox::indicator:checked, QTreeView::indicator:checked { image: url(:/icons/tick.svg); }
QCheckBox::indicator:focus { border-color: $accent; }
QCheckBox::indicator:disabled { border-color: $line; }
QSplitter::handle { background: transparent; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 12px; }
QScrollBar:horizontal { height: 12px; }
QScrollBar::handle { margin: 2px; border-radius: 4px; background: $edge; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::handle:hover, QScrollBar::handle:pressed { background: $muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }

QTabWidget::pane { border: none; border-top: 1px solid $line; }
QTabWidget[role="inner"]::pane { border: none; margin-top: 2px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { padding: 7px 14px; color: $muted; background: transparent; border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: $text; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar::tab:focus { background: $hover; }

QLineEdit[role="field"] { padding: 4px; border: 1px solid $edge; border-radius: 4px; background: $base; }
QLineEdit[role="field"]:focus { border-color: $accent; }
QPushButton[role="primary"] { padding: 6px 20px; border: 1px solid $accent; border-radius: 4px; font-weight: bold;
                              color: $base; background: $accent; }
QPushButton[role="primary"]:hover, QPushButton[role="primary"]:focus { border-color: $text; }
QPushButton[role="primary"]:disabled { color: $muted; background: $hover; border-color: $line; }
QToolButton[role="flat"] { padding: 3px 5px; border: none; border-radius: 4px; }
QToolButton[role="flat"]:hover, QToolButton[role="flat"]:focus, QToolButton[role="flat"]:checked { background: $line; }
QToolButton[role="flat"]::menu-indicator { image: none; }
QToolButton[role="link"] { padding: 0; border: none; color: $accent; }
QToolButton[role="link"]:hover, QToolButton[role="link"]:focus { background: $line; }
QToolButton[role="chip"] { padding: 3px 8px; border: 1px solid $chosen; border-radius: 10px; background: $chosen; }
QToolButton[role="chip"]:hover, QToolButton[role="chip"]:focus { border-color: $accent; }

QToolButton[role="choice"] { padding: 3px 6px; border: 1px solid $edge; border-radius: 4px; background: $base; }
QToolButton[role="choice"]:checked { border-color: $accent; background: $chosen; }
QToolButton[role="choice"]:hover, QToolButton[role="choice"]:focus { border-color: $text; }
QFrame[role="popup"] { border: 2px solid $accent; border-radius: 6px; background: $base; }
QFrame[role="card"] { border: 1px solid $line; border-radius: 6px; background: $base; }
QFrame[role="code"] { border: 1px solid $line; border-radius: 4px; background: $hover; }
QLabel[role="warning"] { padding: 8px 10px; border: 1px solid $amber; border-radius: 4px; background: $paleAmber; }
QLabel#warning { margin: 8px 8px 2px 8px; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="heading"] { font-weight: bold; }
QLabel[role="title"] { font-size: $largeFont; }

QPlainTextEdit[role="output"] { border: none; border-top: 1px solid $line; background: $base; }
QAbstractScrollArea[role="plain"] { border: none; }
QAbstractItemView[role="plain"] { selection-color: $text; selection-background-color: $chosen; }
QTableView[role="plain"]::item { padding: 0 4px; border: none; }
QTableView[role="plain"]::item:selected { color: $text; background: $chosen; }
QAbstractItemView[role="plain"] QHeaderView { background: $base; }
QTreeView[role="plain"]::item { padding: 3px 4px; border: none; }
QTreeView[role="plain"]::item:selected { color: $text; background: $chosen; }
/* Qt keeps the width of the arrow free on the right, wherever the arrow is. */
QAbstractItemView[role="plain"] QHeaderView::section { padding: 4px 0 4px 6px; border: none; border-bottom: 1px solid $line;
                                                       color: $muted; background: $base; }
QAbstractItemView[role="plain"] QHeaderView::up-arrow, QAbstractItemView[role="plain"] QHeaderView::down-arrow {
    subcontrol-origin: margin; subcontrol-position: top center; width: 8px; height: 6px; }
QAbstractItemView[role="plain"] QHeaderView::up-arrow { image: url(:/icons/sort-up.svg); }
QAbstractItemView[role="plain"] QHeaderView::down-arrow { image: url(:/icons/sort-down.svg); }
QListView[role="sidebar"] { padding: 6px; border: none; border-right: 1px solid $line; background: $window; outline: 0; }
QListView[role="sidebar"]::item { padding: 6px 4px; border-radius: 4px; }
QListView[role="sidebar"]::item:hover { background: $line; }
QListView[role="sidebar"]::item:selected { color: $text; background: $chosen; }
)";

QPalette paletteOf(const QColor& window, const QColor& base, const QColor& text)
{
    QPalette palette{mix(window, base, 0.5), window};
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, mix(window, text, 0.4));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::AlternateBase, mix(base, text, 0.03));
    palette.setColor(QPalette::PlaceholderText, mix(base, text, 0.45));
    const QColor accent = Theme::of(palette).accent;
    palette.setColor(QPalette::Link, accent);
    palette.setColor(QPalette::Highlight, accent);
    palette.setColor(QPalette::HighlightedText, base);
    return palette;
}

QString styleSheetFor(const QPalette& palette)
{
    const Theme theme = Theme::of(palette);
    const std::initializer_list<std::pair<const char*, QColor>> colors{
        {"$window", palette.color(QPalette::Window)},
        {"$base", theme.background},
        {"$text", theme.text},
        {"$muted", theme.mutedText},
        {"$line", theme.grid},
        {"$edge", mix(theme.background, theme.text, 0.25)},
        {"$hover", theme.panel},
        {"$accent", theme.accent},
        {"$chosen", mix(theme.background, theme.accent, 0.2)},
        {"$amber", theme.runnable},
        {"$paleAmber", mix(theme.background, theme.runnable, 0.15)}};
    QString sheet{StyleSheet};
    for (const auto& [name, color] : colors)
        sheet.replace(name, color.name());
    return sheet.replace("$largeFont",
                         QString{"%1px"}.arg(QFontInfo{QApplication::font()}.pixelSize() * 3 / 2));
}

class TintedIcon : public QIconEngine {
public:
    TintedIcon(QString path, QColor Theme::* color) : m_path{std::move(path)}, m_color{color} {}

    QIconEngine* clone() const override { return new TintedIcon{m_path, m_color}; }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State) override
    {
        const Theme theme = Theme::of(QApplication::palette());
        QPixmap result{size};
        result.fill(Qt::transparent);
        QPainter painter{&result};
        QSvgRenderer{m_path}.render(&painter);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(result.rect(),
                         mix(theme.*m_color, theme.background, mode == QIcon::Disabled ? 0.6 : 0));
        return result;
    }

    void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State state) override
    {
        painter->drawPixmap(area, pixmap(area.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

private:
    QString m_path;
    QColor Theme::* m_color;
};

} // namespace

Appearance savedAppearance()
{
    return Appearance(std::clamp(QSettings{}.value(AppearanceKey).toInt(), 0, int(Appearance::Dark)));
}

// The sheet is not the application's, or a view would be styled anew at each step of putting it together.
void applyAppearance(QWidget& window, Appearance appearance)
{
    static const bool isDesktopDark = [] {
        QApplication::setStyle("Fusion");
        return Theme::of(QApplication::palette()).isDark;
    }();
    const bool isDark = appearance == Appearance::System ? isDesktopDark : appearance == Appearance::Dark;
    const QPalette palette = isDark ? paletteOf(QColor{0x26292e}, QColor{0x1c1e22}, QColor{0xe3e5e8})
                                    : paletteOf(QColor{0xf3f4f6}, Qt::white, QColor{0x1c1f24});
    // Styled widgets keep the palette that they were styled with, so the sheet comes off first.
    window.setStyleSheet({});
    QApplication::setPalette(palette);
    QApplication::sendPostedEvents(nullptr, QEvent::ApplicationPaletteChange);
    window.setStyleSheet(styleSheetFor(palette));
    QSettings{}.setValue(AppearanceKey, int(appearance));
}

void setStyleRole(QWidget& widget, const char* role)
{
    widget.setProperty("role", role);
}

QFont fixedFont()
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setPointSizeF(QFontInfo{QApplication::font()}.pointSizeF());
    return font;
}

QIcon icon(const QString& name, QColor Theme::* color)
{
    return QIcon{new TintedIcon{":/icons/" + name + ".svg", color}};
}

} // namespace dwell
