#include "app/gui/stacks/FlamePanel.h"

#include "app/gui/base/Strings.h"
#include "app/gui/stacks/FlameChart.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/Scope.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QToolButton>

namespace dwell {

QComboBox* makeCostKindList()
{
    return makeDropDown("What the widths measure",
                        {"CPU time", "Waiting", "Zones", "Idleness caused", "Waiting caused"});
}

FlamePanel::FlamePanel(ProfileSource& source)
    : Panel{source.session(), "flame", "Flame graph"},
      m_source{source},
      m_flame{new FlameWidget},
      m_kind{makeCostKindList()},
      m_inverted{new QCheckBox{"Inverted"}},
      m_byThread{new QCheckBox{"By thread"}},
      m_inFull{new QCheckBox{"In full"}},
      m_search{makeField("function-search", "Find a function")},
      m_matched{makeLabel({}, "muted")}
{
    setContent(m_flame, new ExportMenu{*this, "Flame graph",
                                       [this] { return makeFlameChart(m_flame->flame(), scope()); }});
    addControls();
    connect(&source, &ProfileSource::changed, this, &Panel::invalidate);
    connect(m_flame, &FlameWidget::functionChosen, &source, &ProfileSource::selectFunction);
    connect(m_flame, &FlameWidget::timelineWanted, &session(), &SessionModel::showSelection);
    connect(&session(), &SessionModel::snapshotChanged, this, &FlamePanel::followSession);
    connect(&session(), &SessionModel::selectionChanged, this, [this] {
        const std::optional<FunctionId> function = session().selection().function;
        // Other views, such as the Summary, choose a function for its CPU time.
        if (function && function != m_flame->flame().selected && !isVisible())
            m_kind->setCurrentIndex(int(CostKind::Cpu));
        m_flame->setSelected(function);
    });
    followSession();
}

void FlamePanel::addControls()
{
    QToolButton* back = makeFlatButton({}, "‹ Back");
    back->setToolTip("Undo the last zoom (Backspace). Home shows everything.");
    back->hide();
    connect(back, &QToolButton::clicked, m_flame, &FlameWidget::zoomBack);
    connect(m_flame, &FlameWidget::zoomChanged, back,
            [this, back] { back->setVisible(m_flame->flame().zoom != BranchId::Root); });

    m_inverted->setToolTip("Start from what ran, with its callers below");
    m_inFull->setToolTip("Show template arguments, and the frames with which every thread starts");
    m_search->setClearButtonEnabled(true);
    m_search->setMaximumWidth(170);
    m_matched->setObjectName("matched");
    m_matched->hide();
    for (QWidget* control :
         std::initializer_list<QWidget*>{back, m_matched, m_search, m_kind, m_inverted, m_byThread, m_inFull})
        addControl(control);

    connect(m_kind, &QComboBox::activated, this, [this] { m_isKindChosen = true; });
    connect(m_kind, &QComboBox::currentIndexChanged, this, &FlamePanel::takeOptions);
    connect(m_byThread, &QCheckBox::toggled, this, &FlamePanel::takeOptions);
    connect(m_inFull, &QCheckBox::toggled, this, &FlamePanel::takeOptions);
    connect(m_inverted, &QCheckBox::toggled, this, &Panel::invalidate);
    connect(m_search, &QLineEdit::textChanged, this, &FlamePanel::search);
}

void FlamePanel::takeOptions()
{
    m_source.setOptions({CostKind(m_kind->currentIndex()),
                         m_byThread->isChecked() ? Grouping::ByThread : Grouping::Together,
                         m_inFull->isChecked()});
}

void FlamePanel::followSession()
{
    if (!m_isKindChosen)
        m_kind->setCurrentIndex(int(defaultCostKind(*session().snapshot())));
}

Panel::Work FlamePanel::work()
{
    return [this, fetch = m_source.fetcher(), isInverted = m_inverted->isChecked(),
            isInFull = m_inFull->isChecked(), zoom = m_flame->zoomPath(),
            width = int(window()->width() * devicePixelRatioF())](
               const Snapshot& snapshot, const Selection& selection, std::stop_token stop) -> Presentation {
        auto tree = std::make_shared<ProfileTree>(fetch(selection, stop), isInverted, isInFull);
        // This works out the branches that will show, so that the window need not.
        layOutFlame(tree->branches, tree->branches.follow(zoom), width);
        return [this, tree, scope = toLine(describeScope(snapshot, selection))] { present(tree, scope); };
    };
}

void FlamePanel::present(std::shared_ptr<ProfileTree> tree, const QString& scope)
{
    const Profile& profile = *tree->profile;
    m_hasCosts = !profile.isEmpty();
    const bool hasSamples = m_hasCosts && profile.kind == CostKind::Cpu;
    setHeading(tree->title(),
               scope + (hasSamples ? toQString(", " + countOf(profile.measured.samples, "sample")) : ""));
    setFootnote(m_hasCosts ? toLines(profile.notes, ' ') : QString{});
    m_hasCosts ? showContent() : showEmpty(toLines(profile.notes, '\n'));
    m_flame->setTree(std::move(tree));
    search();
}

void FlamePanel::search()
{
    const QString text = m_search->text().trimmed();
    const ProfileTree* tree = m_flame->flame().tree.get();
    if (text.isEmpty() || !m_hasCosts) {
        m_searchJob.cancel();
        m_matched->hide();
        m_flame->setMatches({});
        return;
    }
    m_searchJob.restart(
        [profile = tree->profile, isInFull = tree->isInFull, text](std::stop_token stop) {
            return findMatches(*profile, text, isInFull, stop);
        },
        [this, profile = tree->profile](Matches matches) {
            m_matched->setText(matches.labels.empty()
                                   ? "No match"
                                   : toLine(formatQuantity(profile->percentOf(matches.cost), Unit::Percent) +
                                            " in " +
                                            countOf(std::ssize(matches.labels), "match", "matches")));
            m_matched->setToolTip(
                toRichText(toLine(profile->formatWeight(matches.cost) + ", with what they call")));
            m_matched->show();
            m_flame->setMatches(std::make_shared<const Matches>(std::move(matches)));
        });
}

} // namespace dwell
