#include "app/gui/widgets/History.h"

#include <QScopedValueRollback>
#include <QWidget>

namespace dwell {

History::History(QWidget& owner) : QObject{&owner} {}

void History::record(const QWidget& widget, Swap swap)
{
    for (const QWidget* outer = &widget; outer; outer = outer->parentWidget()) {
        if (auto* history = outer->findChild<History*>({}, Qt::FindDirectChildrenOnly))
            return history->add(std::move(swap));
    }
}

void History::add(Swap swap)
{
    constexpr std::size_t MostSteps = 200;
    if (m_isTravelling)
        return;
    if (!std::exchange(m_joinsNext, false) || m_earlier.empty())
        m_earlier.emplace_back();
    m_earlier.back().push_back(std::move(swap));
    if (m_earlier.size() > MostSteps)
        m_earlier.pop_front();
    m_later.clear();
    emit changed();
}

void History::travel(Steps& from, Steps& to)
{
    if (from.empty())
        return;
    const QScopedValueRollback travelling{m_isTravelling, true};
    m_joinsNext = false;
    std::vector<Swap>& step = to.emplace_back(std::move(from.back()));
    from.pop_back();
    std::ranges::reverse(step);
    for (const Swap& swap : step)
        swap();
    emit changed();
}

} // namespace dwell
