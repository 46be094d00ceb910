#include "app/gui/start/ReadinessList.h"

#include "app/gui/base/Job.h"
#include "app/gui/base/Strings.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "collectors/recorder/Readiness.h"
#include "core/model/Keys.h"

#include <QBoxLayout>
#include <QPainter>
#include <QScrollArea>

namespace dwell {
namespace {

class StatusIcon : public QWidget {
public:
    explicit StatusIcon(Availability availability)
        : m_icon{icon(toQString(keyOf(availability)),
                      availability == Availability::Available ? &Theme::running
                      : availability == Availability::Limited ? &Theme::runnable
                                                              : &Theme::mutedText)}
    {
        setFixedSize(16, 16);
    }

protected:
    void paintEvent(QPaintEvent*) override
    {
        QPainter painter{this};
        m_icon.paint(&painter, rect());
    }

private:
    QIcon m_icon;
};

QLayout* makeSourceRow(const SourceStatus& source)
{
    QBoxLayout* title = makeRow();
    title->addWidget(new StatusIcon{source.availability});
    title->addWidget(makeLabel(toLine(source.name)), 1);
    title->addWidget(makeLabel(toQString(keyOf(source.availability)), "muted"));

    QBoxLayout* details = makeColumn(nullptr, 4);
    details->setContentsMargins(24, 0, 0, 0);
    // The window itself never runs as root.
    const bool needsRoot = source.remedy.starts_with("sudo dwell record");
    details->addWidget(
        makeParagraph(toSentence(toLine(source.detail)) +
                          (needsRoot ? " Tick “Record with more detail” under Details, or run:" : ""),
                      "muted"));
    if (!source.remedy.empty())
        details->addWidget(new CodeBox{toQString(source.remedy)});

    QBoxLayout* row = makeColumn(nullptr, 2);
    row->addLayout(title);
    row->addLayout(details);
    return row;
}

class ReadinessList : public QFrame {
public:
    ReadinessList()
    {
        setObjectName("readiness");
        m_area->setAccessibleName("Data sources");
        m_area->setMinimumHeight(120);
        m_area->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
        QBoxLayout* column = makeCard(*this);
        column->addWidget(makeLabel("What Dwell can record here", "heading"));
        column->addWidget(m_count);
        column->addWidget(m_area, 1);
        connect(&m_job, &JobBase::failed, m_count, &QLabel::setText);
    }

protected:
    void showEvent(QShowEvent*) override
    {
        m_job.restart([](std::stop_token) { return checkSources(); },
                      [this](const std::vector<SourceStatus>& sources) { showSources(sources); });
    }

private:
    void showSources(const std::vector<SourceStatus>& sources)
    {
        QStringList counts;
        for (const Availability each :
             {Availability::Available, Availability::Limited, Availability::Missing}) {
            if (const auto count = std::ranges::count(sources, each, &SourceStatus::availability); count > 0)
                counts.append(QString::number(count) + ' ' + toQString(keyOf(each)));
        }
        m_count->setText("Data sources: " + counts.join(", "));

        auto* content = new QWidget;
        content->setBackgroundRole(QPalette::Base);
        QBoxLayout* rows = makeColumn(content, 10);
        rows->setContentsMargins(0, 2, 6, 0);
        for (const SourceStatus& source : sources)
            rows->addLayout(makeSourceRow(source));
        rows->addStretch();
        m_area->setWidget(content);
    }

    QLabel* m_count = makeParagraph("Checking…", "muted");
    QScrollArea* m_area = static_cast<QScrollArea*>(makeScrolling(new QWidget));
    Job<std::vector<SourceStatus>> m_job;
};

} // namespace

QWidget* makeReadinessList()
{
    return new ReadinessList;
}

} // namespace dwell
