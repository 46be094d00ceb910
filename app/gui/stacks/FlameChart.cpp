#include "app/gui/stacks/FlameChart.h"

#include "app/gui/base/Strings.h"
#include "app/gui/stacks/FlamePainter.h"
#include "core/analyses/Scope.h"

#include <QPainter>

namespace dwell {
namespace {

using timeline::Look;

constexpr int DefaultWidth = 1400;
constexpr int MostRows = 250;

class FlameChart : public Chart {
public:
    FlameChart(Flame flame, QString scope) : m_flame{std::move(flame)}, m_scope{std::move(scope)} {}

    QString chartTitle() const override { return m_flame.tree->title(); }
    QString chartScope() const override { return m_scope; }

    QSize chartSize() const override
    {
        const int rows = std::clamp(int(rowsFor(DefaultWidth * 2).size()), 4, MostRows);
        return {DefaultWidth, (rows + FooterRows + int(notes().size())) * timeline::paperLook(1).line};
    }

    void paintChart(QPainter& painter, const QRect& area) const override
    {
        const int scale = timeline::paperScaleOf(painter);
        const Look look = timeline::paperLook(scale);
        painter.save();
        painter.translate(area.topLeft());
        painter.scale(1.0 / scale, 1.0 / scale);
        timeline::TextCache texts;
        timeline::Surface surface{painter, look, texts};
        paintAll(surface, {{}, area.size() * scale});
        painter.restore();
    }

    Table chartTable() const override
    {
        if (m_flame.tree->profile->isEmpty())
            return {m_flame.tree->columns(), {}, notes()};
        std::vector<BranchId> ids;
        for (const std::vector<FlameBox>& row : rowsFor(DefaultWidth * 2)) {
            for (const FlameBox& box : row) {
                if (box.narrowCount == 0)
                    ids.push_back(box.id);
            }
        }
        return m_flame.tree->tableOf(std::move(ids));
    }

private:
    static constexpr int FooterRows = 2;

    const std::vector<std::string>& notes() const { return m_flame.tree->profile->notes; }
    FlameRows rowsFor(int width) const { return layOutFlame(m_flame.tree->branches, m_flame.zoom, width); }

    void paintAll(timeline::Surface& surface, const QRect& area) const
    {
        const int line = surface.look().line;
        const timeline::TextStyle muted{surface.theme().mutedText};
        int top = 0;
        if (!m_flame.tree->profile->isEmpty()) {
            const FlameRows rows = rowsFor(area.width());
            const int shown =
                std::clamp(area.height() / line - FooterRows - int(notes().size()), 1, int(rows.size()));
            paintFlame(surface, m_flame, rows, {0, 0, area.width(), shown * line}, 0);
            surface.setClip(area);
            if (shown < std::ssize(rows))
                surface.text({0, shown * line, area.width(), line},
                             "There is no room for " + countOf(std::ssize(rows) - shown, "deeper row") + ".",
                             muted);
            top = (shown + FooterRows) * line;
            paintFlameLegend(surface, m_flame, {0, top - line, area.width(), line});
        }
        surface.setClip(area);
        for (const std::string& note : notes())
            surface.text({0, std::exchange(top, top + line), area.width(), line}, note, muted);
    }

    Flame m_flame;
    QString m_scope;
};

} // namespace

std::unique_ptr<Chart> makeFlameChart(const Flame& flame, const QString& scope)
{
    return std::make_unique<FlameChart>(flame, scope);
}

std::unique_ptr<Chart> flameChart(const SnapshotPtr& data, const Selection& selection,
                                  const PlotOptions& options)
{
    const CostKind kind = options.role == Role::Waits       ? CostKind::Waiting
                          : options.role == Role::Zones     ? CostKind::Zones
                          : options.role == Role::Idle      ? CostKind::IdlenessCaused
                          : options.role == Role::LockWaits ? CostKind::WaitingCaused
                                                            : defaultCostKind(*data);
    const ProfilePtr profile = sharedProfileOf(
        *data, selection, kind, options.isByThread ? Grouping::ByThread : Grouping::Together, {});
    return makeFlameChart(
        {.tree = std::make_shared<ProfileTree>(profile, options.isInverted, options.isInFull),
         .selected = selection.function},
        toLine(describeScope(*data, selection)));
}

} // namespace dwell
