#include "app/gui/compare/ComparePanels.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/PlotChart.h"
#include "app/gui/charts/PlotWidget.h"
#include "app/gui/compare/ComparePlots.h"
#include "app/gui/compare/DifferenceTree.h"
#include "app/gui/stacks/FlameChart.h"
#include "app/gui/stacks/FlamePanel.h"
#include "app/gui/stacks/FlameWidget.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/views/Panel.h"
#include "app/gui/widgets/Widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSplitter>
#include <QToolButton>

namespace dwell {
namespace {

// Answers a question about the latest comparison, and not about the session's selection.
class ComparisonPanel : public Panel {
protected:
    ComparisonPanel(CompareModel& model, std::string_view name, const QString& title)
        : Panel{model.ownSession(), name, title}, m_model{model}
    {
        setFocusOfSelection([&model](const Selection&) {
            return model.result() ? std::optional{Selection{}} : std::nullopt;
        });
    }

    CompareModel& model() const { return m_model; }

private:
    CompareModel& m_model;
};

class PairedPlotPanel : public ComparisonPanel {
public:
    using Maker = std::function<Plot(const Compared&, const std::stop_token&)>;

    // `ask` reads the controls, and returns what may then run on another thread.
    PairedPlotPanel(CompareModel& model, std::string_view name, const QString& title,
                    std::function<Maker()> ask)
        : ComparisonPanel{model, name, title}, m_ask{std::move(ask)}
    {
        setContent(m_plot, new ExportMenu{*this, title, [this] { return makePlotChart(m_plot->plot()); }});
        connect(&model, &CompareModel::compared, this, &Panel::invalidate);
    }

private:
    Work work() override
    {
        return [this, make = m_ask(), result = model().result()](const Snapshot&, const Selection&,
                                                                 std::stop_token stop) -> Presentation {
            return [this, plot = make(*result, stop)]() mutable {
                setHeading(plot.title, plot.scope);
                setFootnote(plot.note);
                plot.isEmpty() ? showEmpty(plot.emptyReason) : showContent();
                m_plot->setPlot(std::move(plot));
            };
        };
    }

    std::function<Maker()> m_ask;
    PlotWidget* m_plot = new PlotWidget;
};

class DifferenceFlamePanel : public ComparisonPanel {
public:
    explicit DifferenceFlamePanel(CompareModel& model)
        : ComparisonPanel{model, "compare-flame", "Flame graph"}
    {
        setContent(m_flame, new ExportMenu{*this, "Differential flame graph",
                                           [this] { return makeFlameChart(m_flame->flame(), scope()); }});
        QToolButton* back = makeFlatButton({}, "‹ Back");
        back->hide();
        m_inverted->setToolTip("Start from what ran, with its callers below");
        for (QWidget* control : std::initializer_list<QWidget*>{back, m_kind, m_inverted})
            addControl(control);
        connect(back, &QToolButton::clicked, m_flame, &FlameWidget::zoomBack);
        connect(m_flame, &FlameWidget::zoomChanged, back,
                [this, back] { back->setVisible(m_flame->flame().zoom != BranchId::Root); });
        connect(m_inverted, &QCheckBox::toggled, this, &Panel::invalidate);
        connect(m_kind, &QComboBox::activated, this, [this] {
            m_isKindChosen = true;
            invalidate();
        });
        connect(&model, &CompareModel::compared, this, [this] {
            if (!m_isKindChosen)
                m_kind->setCurrentIndex(int(defaultCostKind(this->model().result()->sides)));
            invalidate();
        });
    }

private:
    Work work() override
    {
        return [this, result = model().result(), kind = CostKind(m_kind->currentIndex()),
                isInverted = m_inverted->isChecked()](const Snapshot&, const Selection&,
                                                      std::stop_token stop) -> Presentation {
            return [this, tree = std::make_shared<DifferenceTree>(result->sides, kind, isInverted, stop)] {
                setHeading(tree->title(), DifferenceFlameScope);
                tree->profile->isEmpty() ? showEmpty(toLine(tree->profile->notes.front())) : showContent();
                // Its labels are numbered anew, so the old zoom would lead elsewhere.
                if (m_flame->flame().tree)
                    m_flame->zoomTo(BranchId::Root);
                m_flame->setTree(tree);
            };
        };
    }

    FlameWidget* m_flame = new FlameWidget;
    QComboBox* m_kind = makeCostKindList();
    QCheckBox* m_inverted = new QCheckBox{"Inverted"};
    bool m_isKindChosen = false;
};

using Measures = std::vector<std::pair<const char*, const char*>>; // titles and keys

QWidget* makePairedBars(CompareModel& model, std::string_view name, const QString& title,
                        Plot (*plot)(const Comparison&, std::string_view), const Measures& measures)
{
    QComboBox* choice = makeDropDown("What the bars measure");
    for (const auto& [label, key] : measures)
        choice->addItem(label, key);
    auto* panel = new PairedPlotPanel{model, name, title, [choice, plot] {
                                          return [plot, key = choice->currentData().toString().toStdString()](
                                                     const Compared& result, const std::stop_token&) {
                                              return plot(result.comparison, key);
                                          };
                                      }};
    panel->addControl(choice);
    QObject::connect(choice, &QComboBox::activated, panel, &Panel::invalidate);
    return panel;
}

} // namespace

QWidget* makeDurationsComparison(CompareModel& model)
{
    QComboBox* names = makeDropDown("Zone, frame or request");
    names->setObjectName("compare-span");
    names->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    names->setMinimumContentsLength(18);
    // Connected before the panels are, which read it.
    QObject::connect(&model, &CompareModel::compared, names, [names, &model] {
        const QVariant chosen = names->currentData();
        names->clear();
        for (const auto& [role, name] : spanNamesOf(model.result()->comparison))
            names->addItem(toLine(name), QVariantList{int(role), QByteArray::fromStdString(name)});
        names->setCurrentIndex(std::max(names->findData(chosen), 0));
        names->setVisible(names->count() > 0);
    });
    const auto panelOf = [&](std::string_view name, const QString& title,
                             Plot (*plot)(const PairedDurations&)) {
        auto* panel =
            new PairedPlotPanel{model, name, title, [names, plot] {
                                    const QVariantList chosen = names->currentData().toList();
                                    const SpanName span =
                                        chosen.isEmpty() ? SpanName{}
                                                         : SpanName{Role(chosen[0].toInt()),
                                                                    chosen[1].toByteArray().toStdString()};
                                    return [span, plot](const Compared& result, const std::stop_token& stop) {
                                        return plot(durationsOfBoth(result.sides, span, stop));
                                    };
                                }};
        QObject::connect(names, &QComboBox::activated, panel, &Panel::invalidate);
        return panel;
    };
    Panel* histograms = panelOf("compare-histograms", "Histograms", overlaidHistograms);
    histograms->addControl(names);
    return split(Qt::Horizontal, histograms, panelOf("compare-tails", "Tail curves", overlaidTails), 50);
}

QWidget* makeFlameComparison(CompareModel& model)
{
    return new DifferenceFlamePanel{model};
}

QWidget* makeThreadsComparison(CompareModel& model)
{
    return makePairedBars(model, "compare-threads", "Threads", pairedThreads,
                          {{"Utilization", "utilization_percent"},
                           {"Running", "running_ns"},
                           {"Runnable", "runnable_ns"},
                           {"Sleeping", "sleeping_ns"}});
}

QWidget* makeResidencyComparison(CompareModel& model)
{
    return makePairedBars(model, "compare-residency", "Frequency residency", pairedResidency,
                          {{"Share of the time", "total_percent"},
                           {"Share of active time", "active_percent"},
                           {"Time", "total_ns"},
                           {"Active time", "active_ns"}});
}

} // namespace dwell
