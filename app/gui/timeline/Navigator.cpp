#include "app/gui/timeline/Navigator.h"

#include <cmath>

namespace dwell::timeline {
namespace {

TimeRange around(TimeRange range, Nanos length)
{
    length = std::max(length, Navigator::ShortestView);
    const Nanos begin = range.begin + (range.length() - length) / 2;
    return {begin, begin + length};
}

} // namespace

void Navigator::setBounds(TimeRange bounds, bool isGrowing)
{
    m_bounds = {bounds.begin, std::max(bounds.end, bounds.begin + ShortestView)};
    if (isFollowing())
        follow(isGrowing ? m_follow : Follow::All);
}

void Navigator::show(TimeRange view)
{
    const Nanos length = std::clamp(view.length(), ShortestView, m_bounds.length());
    const Nanos begin = std::clamp(view.begin, m_bounds.begin, m_bounds.end - length);
    m_view = {begin, begin + length};
    m_follow = Follow::Nothing;
}

void Navigator::zoom(double factor, Nanos anchor)
{
    const auto before = double(m_view.length());
    const double after = std::clamp(before * factor, double(ShortestView), double(m_bounds.length()));
    const Nanos begin = anchor - std::llround(double(anchor - m_view.begin) * after / before);
    show({begin, begin + std::llround(after)});
}

void Navigator::pan(double views)
{
    const Nanos shift = std::llround(double(m_view.length()) * views);
    show({m_view.begin + shift, m_view.end + shift});
}

void Navigator::fit(TimeRange range)
{
    show(around(range, range.length() + range.length() / 5));
}

void Navigator::reveal(TimeRange range)
{
    const bool isTooSmall = !range.isEmpty() && range.length() < m_view.length() / 25;
    if (isTooSmall)
        show(around(range, range.length() * 5));
    else if (range.length() > m_view.length())
        fit(range);
    else
        show(m_view.contains(range) ? m_view : around(range, m_view.length()));
}

void Navigator::showAll()
{
    follow(Follow::All);
}

void Navigator::followEnd()
{
    follow(Follow::End);
}

void Navigator::follow(Follow what)
{
    show(what == Follow::All ? m_bounds : TimeRange{m_bounds.end - LiveView, m_bounds.end});
    m_follow = what;
}

} // namespace dwell::timeline
