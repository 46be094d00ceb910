#include "app/gui/base/Strings.h"
#include "app/gui/frequency/DomainEditor.h"
#include "app/gui/frequency/FrequencyPlots.h"
#include "app/gui/views/PlotPanel.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/power/FrequencyNotes.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>

namespace dwell {
namespace {

// More do not fit above or beside each other in a small window.
constexpr std::size_t MostPartsOnScreen = 3;

// An entry of the list of what to show.
struct Choice {
    QString label;
    bool isPerCpu = false;
    std::optional<int> cpu;

    bool operator==(const Choice&) const = default;
};

std::vector<Choice> choicesOf(const Snapshot& data)
{
    std::vector<Choice> choices{{"Each domain"}, {"Each CPU", true}};
    const std::map<int, TrackId> tracks = tracksByCpu(data, Role::Frequency);
    for (const CpuList& cpus : domainsOf(data.info()).domains) {
        if (cpus.size() > 1 && firstTrackOf(tracks, cpus))
            choices.push_back({toQString(describeCpus(cpus)), false, cpus.front()});
    }
    for (const auto& [cpu, track] : tracks)
        choices.push_back({toQString(describeCpus({&cpu, 1})), true, cpu});
    return choices;
}

QString describeSetting(const Snapshot& data)
{
    const FrequencyDomains domains = domainsOf(data.info());
    const char* origin = domains.origin == DomainOrigin::Guessed ? ", guessed from the trace"
                         : domains.origin == DomainOrigin::Given ? ", as given"
                                                                 : "";
    std::string text = countOf(std::ssize(domains.domains), "domain") + origin;
    const std::map<std::string, std::string>& facts = data.info().facts;
    if (const auto driver = facts.find("cpufreq_driver"); driver != facts.end())
        text += "; driver " + driver->second;
    if (const auto governor = facts.find("governor"); governor != facts.end())
        text += "; governor " + governor->second;
    else if (data.tracksWith(Role::Governor).empty())
        text += "; governor not recorded";
    return toLine(text);
}

class FrequencyView : public QStackedWidget {
public:
    explicit FrequencyView(SessionModel& session);

private:
    struct Tab {
        QWidget* page;
        std::vector<Role> roles; // it is shown if the session has any of these
    };

    // A list whose entries set one option of one panel.
    static void addOption(PlotPanel* panel, const char* name, const QStringList& entries,
                          void (*set)(PlotOptions&, int));
    PlotPanel* addPlot(std::string_view name, const QString& title, PlotFunction* function);
    TablePanel* table(std::string_view name, const QString& title)
    {
        return new TablePanel{m_session, name, title};
    }
    void addTab(const QString& title, QWidget* page, std::vector<Role> roles);
    void addTabs();
    QWidget* makeClocks();
    void followSnapshot();
    void followChoice();

    SessionModel& m_session;
    Notice* m_absence = new Notice;
    QComboBox* m_choice = makeDropDown("Which CPUs to show");
    std::vector<Choice> m_choices;
    QLabel* m_setting = new ElidedLabel{"muted"};
    QLabel* m_synthetic = makeLabel(
        "Synthetic data, made up for the example: this machine reports no CPU frequency.", "warning");
    QPushButton* m_editDomains = new QPushButton{"Domains…"};
    QWidget* m_bar = new QWidget;
    QLabel* m_noFrequency = makeParagraph({}, "warning");
    std::vector<PlotPanel*> m_plots; // that follow the choice
    PlotPanel* m_overTime = addPlot("frequency-over-time", "CPU frequency", frequencyPlot);
    QTabWidget* m_details = new QTabWidget;
    std::vector<Tab> m_tabs;
};

FrequencyView::FrequencyView(SessionModel& session) : m_session{session}
{
    addWidget(m_absence);
    m_choice->setObjectName("frequencyChoice");
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_setting->setObjectName("frequencySetting");
    m_synthetic->setObjectName("synthetic");
    m_synthetic->setStyleSheet("padding: 3px 8px");
    QBoxLayout* bar = makeRow(m_bar);
    bar->addWidget(m_choice);
    bar->addWidget(m_setting, 1);
    bar->addWidget(m_synthetic);
    bar->addWidget(m_editDomains);

    m_overTime->selectRangeByDragging();
    addOption(m_overTime, "frequencyExtras", {"Average and bands", "Average", "Bands", "Frequency only"},
              [](PlotOptions& options, int index) {
                  options.showsAverage = index <= 1;
                  options.showsBands = index % 2 == 0;
              });
    setStyleRole(*m_details, "inner");
    addTabs();

    auto* page = new QWidget;
    QBoxLayout* column = makeColumn(page);
    column->setContentsMargins(8, 8, 8, 8);
    column->addWidget(m_bar);
    column->addWidget(m_noFrequency);
    column->addWidget(split(Qt::Vertical, m_overTime, m_details, 47), 1);
    addWidget(page);

    connect(m_choice, &QComboBox::currentIndexChanged, this, &FrequencyView::followChoice);
    connect(m_editDomains, &QPushButton::clicked, this, [this] { editDomains(m_session, this); });
    connect(&session, &SessionModel::snapshotChanged, this, &FrequencyView::followSnapshot);
    followSnapshot();
}

void FrequencyView::addOption(PlotPanel* panel, const char* name, const QStringList& entries,
                              void (*set)(PlotOptions&, int))
{
    QComboBox* list = makeDropDown(entries.join(" / "), entries);
    list->setObjectName(name);
    panel->addControl(list);
    connect(list, &QComboBox::currentIndexChanged, panel, [panel, set](int index) {
        PlotOptions options = panel->options();
        set(options, index);
        panel->setOptions(options);
    });
}

PlotPanel* FrequencyView::addPlot(std::string_view name, const QString& title, PlotFunction* function)
{
    auto* panel = new PlotPanel{m_session, name, title, function};
    panel->setOptions({.mostParts = MostPartsOnScreen});
    return m_plots.emplace_back(panel);
}

void FrequencyView::addTab(const QString& title, QWidget* page, std::vector<Role> roles)
{
    m_details->addTab(page, title);
    m_tabs.push_back({page, std::move(roles)});
}

void FrequencyView::addTabs()
{
    using enum Role;
    const auto setMeasure = [](PlotOptions& options, int index) { options.measure = PlotMeasure(index); };
    PlotPanel* residency = addPlot("residency-bars", "Frequency residency", residencyPlot);
    addOption(residency, "residencyKind", {"Total and active", "Active only"},
              [](PlotOptions& options, int index) { options.isActiveOnly = index == 1; });
    addOption(residency, "residencyMeasure", {"Time", "Percent"}, setMeasure);
    PlotPanel* transitions = addPlot("transition-bars", "Frequency transitions", transitionsPlot);
    addOption(transitions, "transitionMeasure", {"Count", "Percent", "Rate"}, setMeasure);
    PlotPanel* idle = addPlot("idle-state-bars", "Idle states", idleStatesPlot);
    addOption(idle, "idleMeasure", {"Time", "Percent"}, setMeasure);
    TablePanel* idleTable = table("idle_states", "Stays");
    idleTable->hideColumns({"state"});

    TablePanel* threads = table("thread_frequency", "Frequency that each thread ran at");
    threads->setFocusOfSelection([](Selection selection) {
        selection.threads.clear();
        return selection;
    });
    threads->setRowAction([this, residency](const Row& row) {
        m_session.select(row.evidence);
        reveal(*residency);
    });

    addTab("Residency", residency, {Frequency});
    addTab("Transitions", transitions, {Frequency});
    addTab("Idle states", split(Qt::Horizontal, idle, idleTable, 56), {IdleState});
    addTab("Averages", table("frequency", "Averages"), {Frequency});
    addTab("By thread", threads, {Frequency});
    addTab("Clocks", makeClocks(), {ClockRate});
    addTab("Overutilized", table("overutilized", "Overutilized"), {Overutilized});
    addTab("Policy", split(Qt::Horizontal, table("governors", "Governors"), table("limits", "Limits"), 50),
           {Governor, HighestFrequency});
    addTab("Hotplug", table("hotplug", "Hotplug"), {Offline});
    addTab("Devices", table("devfreq", "Device frequencies"), {DeviceFrequency});
    addTab("Thermal", table("thermal", "Temperatures and cooling"), {Temperature, Cooling});
}

QWidget* FrequencyView::makeClocks()
{
    TablePanel* clocks = table("clocks", "Clocks");
    clocks->hideColumns({"min_hz", "max_hz", "off_ns"});
    auto* rate = new PlotPanel{m_session, "clock-rate", "Effective clock rates", clocksPlot};
    rate->setOptions({.mostParts = 1});
    rate->selectRangeByDragging();
    // The choice is not part of the session's selection, where it would empty every other view.
    clocks->setRowAction([](const Row&) {});
    clocks->setChoice([rate](const Row& row) { return row.cells.front() == toCell(rate->options().clock); },
                      false);
    connect(clocks, &TablePanel::rowsChosen, rate, [this, rate](const std::vector<Selection>& evidence) {
        PlotOptions options{.mostParts = 1};
        if (!evidence.empty())
            options.clock = m_session.snapshot()->name(*evidence.front().zone);
        rate->setOptions(options);
    });
    return split(Qt::Horizontal, clocks, rate, 38);
}

void FrequencyView::followSnapshot()
{
    const Snapshot& snapshot = *m_session.snapshot();
    const auto has = [&](Role role) { return !snapshot.tracksWith(role).empty(); };
    bool hasAny = false;
    for (const Tab& tab : m_tabs) {
        const bool isShown = std::ranges::any_of(tab.roles, has);
        m_details->setTabVisible(m_details->indexOf(tab.page), isShown);
        // Tracks arrive one by one while recording, and the first tab is the one to start on.
        if (isShown && !std::exchange(hasAny, true) && currentIndex() == 0)
            m_details->setCurrentWidget(tab.page);
    }
    setCurrentIndex(hasAny ? 1 : 0);

    const QString reason = toLine(explainNoFrequency(snapshot));
    m_absence->setText(reason + "\nTo see this view at work, open a trace from a board or phone, or record "
                                "the example on the start page.");
    m_noFrequency->setText(reason);
    m_noFrequency->setVisible(!has(Role::Frequency));
    m_bar->setVisible(has(Role::Frequency));
    m_overTime->setVisible(has(Role::Frequency));
    m_setting->setText(describeSetting(snapshot));
    m_synthetic->setVisible(hasSyntheticFrequencies(snapshot.info()));
    m_editDomains->setVisible(domainsOf(snapshot.info()).origin != DomainOrigin::Machine);
    m_editDomains->setEnabled(!m_session.isRecording());

    std::vector<Choice> choices = choicesOf(snapshot);
    if (choices == m_choices)
        return;
    const QString chosen = m_choice->currentText();
    m_choices = std::move(choices);
    {
        const QSignalBlocker blocker{m_choice};
        m_choice->clear();
        for (const Choice& choice : m_choices)
            m_choice->addItem(choice.label);
        m_choice->setCurrentText(chosen);
    }
    followChoice();
}

void FrequencyView::followChoice()
{
    const Choice& choice = m_choices[std::size_t(m_choice->currentIndex())];
    for (PlotPanel* panel : m_plots) {
        PlotOptions options = panel->options();
        options.isPerCpu = choice.isPerCpu;
        options.cpu = choice.cpu;
        panel->setOptions(options);
    }
}

} // namespace

QWidget* makeFrequencyView(SessionModel& session)
{
    return new FrequencyView{session};
}

} // namespace dwell
