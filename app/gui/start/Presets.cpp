#include "app/gui/start/Presets.h"

#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QToolButton>

namespace dwell {
namespace {

constexpr auto Presets = std::to_array<Preset>({
    {"Overview", "Summary", "", "Records all that it may, and opens on the findings."},
    {"Deadlines", "Misses", "",
     "Why was it late? The program needs zones, frames or requests. Opens on Misses.", true},
    {"Idle workers", "Threads", "", "What runs while a pool or OpenMP team waits? Opens on Threads."},
    {"CPU hot spots", "Stacks", "--rate=3989",
     "Which lines take the time? Takes four times as many call stacks, and opens on Stacks."},
    {"Frequency", "Frequency", "--no-stacks",
     "How fast do the CPUs run? Takes no call stacks, which would add load, and opens on Frequency."},
});

} // namespace

PresetButtons::PresetButtons()
    : m_buttons{new QButtonGroup{this}}, m_explanation{new ElidedLabel{"muted", Qt::ElideRight}}
{
    m_explanation->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QBoxLayout* row = makeRow(nullptr, 6);
    for (int id = 0; const Preset& preset : Presets) {
        QToolButton* button = makeFlatButton({}, preset.title);
        setStyleRole(*button, "choice");
        button->setCheckable(true);
        button->setToolTip(preset.explanation);
        m_buttons->addButton(button, id++);
        row->addWidget(button);
    }
    row->addStretch();
    QBoxLayout* column = makeColumn(this, 4);
    column->addLayout(row);
    column->addWidget(m_explanation);

    connect(m_buttons, &QButtonGroup::idToggled, this, [this](int id, bool isChecked) {
        if (!isChecked)
            return;
        m_explanation->setText(Presets[std::size_t(id)].explanation);
        emit changed();
    });
    chooseByView({});
}

const Preset& PresetButtons::chosen() const
{
    return Presets[std::size_t(m_buttons->checkedId())];
}

void PresetButtons::chooseByView(const QString& view)
{
    const auto* found =
        std::ranges::find_if(Presets, [&](const Preset& preset) { return view == preset.view; });
    m_buttons->button(found == Presets.end() ? 0 : int(found - Presets.begin()))->setChecked(true);
}

} // namespace dwell
