#pragma once

#include "core/base/Time.h"

namespace dwell::timeline {

// Which part of a session is in view. The view never leaves the session.
class Navigator {
public:
    static constexpr Nanos ShortestView = 100;
    static constexpr Nanos LiveView = 10 * Second;

    TimeRange view() const { return m_view; }
    TimeRange bounds() const { return m_bounds; }
    // Whether the view moves as the session grows.
    bool isFollowing() const { return m_follow != Follow::Nothing; }

    void setBounds(TimeRange bounds, bool isGrowing);

    void show(TimeRange view);
    // Keeps `anchor` where it is. A factor below 1 zooms in.
    void zoom(double factor, Nanos anchor);
    void pan(double views);
    // With a margin on both sides.
    void fit(TimeRange range);
    // Moves as little as it takes for the range to be in view and wide enough to see.
    void reveal(TimeRange range);
    void showAll();
    void followEnd();

private:
    enum class Follow { Nothing, End, All };

    void follow(Follow what);

    TimeRange m_bounds{0, ShortestView};
    TimeRange m_view = m_bounds;
    Follow m_follow = Follow::End;
};

} // namespace dwell::timeline
