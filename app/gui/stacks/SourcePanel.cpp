#include "app/gui/base/Strings.h"
#include "app/gui/stacks/SourceFile.h"
#include "app/gui/stacks/StackPanels.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/RowView.h"
#include "core/analyses/stacks/FunctionTables.h"
#include "core/model/FunctionNames.h"

#include <QBoxLayout>
#include <QDir>
#include <QGuiApplication>
#include <QHeaderView>
#include <QScrollBar>
#include <QTableView>
#include <QToolButton>

namespace dwell {
namespace {

// A function's costs beside its source, or beside the places of its lines where there is no source.
struct Listing {
    struct Line {
        QString number;
        QString text;
        std::optional<std::size_t> row; // of `costs`
    };

    std::optional<FunctionId> function;
    QString scope;
    QString warning;
    bool isTime = true;
    Table costs;
    std::vector<Line> lines;
    std::size_t hottest = 0; // of the lines
    double mostPercent = 0;
};

void addLines(Listing& listing, const Snapshot& data, const QStringList& folders)
{
    const Table& costs = listing.costs;
    const auto hottest = bestRow(
        costs, [](const RowView& row) { return row.has("line") ? 1 + row.number("total_percent") : 0; });
    if (!hottest)
        return;
    const std::string file = hottest->text("file");
    const QString named = toQString(file);
    std::optional<SourceFile> source = findSource(named, folders);
    // A program that was built with relative paths is often run from the same folder.
    if (const auto folder = data.info().facts.find("directory");
        !source && folder != data.info().facts.end() && QDir::isRelativePath(named)) {
        source = findSource(toQString(folder->second) + '/' + named, {});
        if (source)
            source->path = QDir::cleanPath(named);
    }
    const Nanos recorded = data.info().wallClockStart;
    listing.scope += " in " + (source ? source->path : toQString(file));
    if (!source)
        listing.warning = "The source is not at " + toQString(file) + ". Choose the folder that holds it.";
    else if (source->isCut)
        listing.warning = "This file is too long to show whole. Later lines are listed without their text.";
    else if (recorded > 0 && source->modified > recorded)
        listing.warning = "This file is newer than the recording, so its lines may have moved.";

    for (const QString& text : source ? source->lines : QStringList{})
        listing.lines.push_back({QString::number(listing.lines.size() + 1), toLine(text.toStdString())});
    const auto sourceLines = double(listing.lines.size());
    for (std::size_t index = 0; index < costs.rows.size(); ++index) {
        const RowView row{costs, index};
        const bool isInSource =
            row.text("file") == file && row.has("line") && row.number("line") <= sourceLines;
        if (!isInSource)
            listing.lines.push_back({toQString(row.text("line")),
                                     row.isEmpty("file") ? "(unknown file)" : toQString(row.text("file"))});
        const std::size_t place = (isInSource ? std::size_t(row.number("line")) : listing.lines.size()) - 1;
        listing.lines[place].row = index;
        if (row.number("total_percent") > listing.mostPercent) {
            listing.mostPercent = row.number("total_percent");
            listing.hottest = place;
        }
    }
}

class ListingModel : public QAbstractTableModel {
public:
    enum Part { Number, Self, Total, Share, Text, PartCount };

    const Listing& listing() const { return m_listing; }
    void setListing(Listing listing)
    {
        beginResetModel();
        m_listing = std::move(listing);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : int(m_listing.lines.size());
    }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : PartCount; }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (!index.isValid())
            return {};
        const Listing::Line& line = m_listing.lines[std::size_t(index.row())];
        const RowView cost{m_listing.costs, line.row.value_or(0)};
        const auto theme = [] { return Theme::of(QGuiApplication::palette()); };
        switch (role) {
        case Qt::DisplayRole:
            return index.column() == Number ? line.number
                   : index.column() == Text ? " " + line.text
                   : line.row               ? figureOf(cost, index.column())
                                            : QString{};
        case Qt::FontRole: return index.column() == Text ? fixedFont() : QVariant{};
        case Qt::ForegroundRole: return index.column() == Number ? theme().mutedText : QVariant{};
        case Qt::BackgroundRole:
            return line.row ? mix(theme().background, theme().runnable,
                                  0.08 + 0.42 * cost.number("total_percent") /
                                             std::max(m_listing.mostPercent, 1e-9))
                            : QVariant{};
        case Qt::ToolTipRole:
            return line.row ? toQString(countOf(std::int64_t(cost.number("total_samples")), "sample") + ", " +
                                        cost.text("self_samples") + " of them in the line itself")
                            : QVariant{};
        case Qt::TextAlignmentRole: return headerData(index.column(), Qt::Horizontal, role);
        default: return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        static constexpr std::array Titles{"Line", "Self", "Total", "Share", "Source"};
        if (orientation != Qt::Horizontal || section < 0 || section >= PartCount)
            return {};
        if (role == Qt::TextAlignmentRole)
            return int((section == Text ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
        return role == Qt::DisplayRole ? Titles[std::size_t(section)] : QVariant{};
    }

private:
    QString figureOf(const RowView& cost, int part) const
    {
        if (part == Share)
            return toQString(cost.text("total_percent"));
        const std::string key =
            std::string{part == Self ? "self" : "total"} + (m_listing.isTime ? "_ns" : "_samples");
        return cost.number(key) == 0 ? QString{} : toQString(cost.text(key));
    }

    Listing m_listing;
};

class SourcePanel : public Panel {
public:
    explicit SourcePanel(ProfileSource& source) : Panel{source.session(), "lines", "Source"}, m_source{source}
    {
        m_view->setFrameShape(QFrame::NoFrame);
        m_view->setAccessibleName("Source");
        m_view->setModel(&m_model);
        m_view->setShowGrid(false);
        m_view->setWordWrap(false);
        m_view->setTabKeyNavigation(false);
        m_view->setSelectionBehavior(QTableView::SelectRows);
        m_view->setHorizontalScrollMode(QTableView::ScrollPerPixel);
        m_view->verticalHeader()->hide();
        m_view->verticalHeader()->setMinimumSectionSize(0);
        m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 2);
        m_view->horizontalHeader()->setHighlightSections(false);

        m_view->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("000.0 ms") + 8);
        m_view->horizontalHeader()->setStretchLastSection(true);
        m_warning->setObjectName("source-warning");

        auto* content = new QWidget;
        QBoxLayout* column = makeColumn(content, 4);
        column->addWidget(m_warning);
        column->addWidget(m_view, 1);
        setContent(content, new ExportMenu{*this, "Lines", [this] { return m_model.listing().costs; }});
        setFocusOfSelection(source.focusOnFunction());
        connect(&source, &ProfileSource::changed, this, &Panel::invalidate);

        QToolButton* choose = makeFlatButton(icon("open", &Theme::mutedText), "Folder…");
        choose->setToolTip("Choose the folder that holds the source");
        addControl(choose);
        connect(choose, &QToolButton::clicked, this, [this] {
            askForFolder(this, m_folders.value(0), [this](const std::string& folder) {
                m_folders.prepend(toQString(folder));
                invalidate();
            });
        });
    }

private:
    Work work() override
    {
        return [this, fetch = m_source.fetcher(), folders = m_folders](const Snapshot& snapshot,
                                                                       const Selection& selection,
                                                                       std::stop_token stop) -> Presentation {
            const ProfilePtr profile = fetch(selection, stop);
            Listing listing{.function = subjectOf(*profile, selection.function),
                            .isTime = profile->isTime(),
                            .costs = linesOf(*profile, selection.function, stop)};
            if (listing.function)
                listing.scope = "of " + toLine(shortNameOf(profile->table()[*listing.function].name));
            addLines(listing, snapshot, folders);
            return [this, listing = std::move(listing)]() mutable { present(std::move(listing)); };
        };
    }

    void present(Listing next)
    {
        const bool isSamePlace =
            next.scope == m_model.listing().scope && next.function == m_model.listing().function;
        const int scroll = m_view->verticalScrollBar()->value();
        m_model.setListing(std::move(next));
        const Listing& listing = m_model.listing();
        setHeading({}, listing.scope);
        if (listing.lines.empty())
            return showEmpty(toLine(listing.costs.notes.front()));
        m_warning->setText(listing.warning);
        m_warning->setVisible(!listing.warning.isEmpty());
        qsizetype longest = 0;
        for (const Listing::Line& line : listing.lines)
            longest = std::max(longest, line.text.size());
        // The source needs the room.
        m_view->setColumnWidth(ListingModel::Number, fontMetrics().horizontalAdvance("00000") + 6);
        m_view->setColumnWidth(ListingModel::Share, fontMetrics().horizontalAdvance("100.0%") + 10);
        m_view->setColumnHidden(ListingModel::Self, !bestRow(listing.costs, [](const RowView& row) {
                                    return row.number("total_samples") - row.number("self_samples") +
                                           row.number("total_ns") - row.number("self_ns");
                                }));
        m_view->setColumnWidth(ListingModel::Text,
                               QFontMetrics{fixedFont()}.horizontalAdvance(QString{longest + 3, '0'}));
        showContent();
        layout()->activate();
        m_view->doItemsLayout();
        if (isSamePlace)
            m_view->verticalScrollBar()->setValue(scroll);
        else
            m_view->scrollTo(m_model.index(int(listing.hottest), 0), QTableView::PositionAtCenter);
    }

    ProfileSource& m_source;
    ListingModel m_model;
    QTableView* m_view = new QTableView;
    QLabel* m_warning = new ElidedLabel{"heading"};
    QStringList m_folders;
};

} // namespace

Panel* makeSourcePanel(ProfileSource& source)
{
    return new SourcePanel{source};
}

} // namespace dwell
