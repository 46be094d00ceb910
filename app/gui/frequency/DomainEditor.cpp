#include "app/gui/frequency/DomainEditor.h"

#include "app/gui/base/Strings.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Error.h"
#include "core/model/Frequencies.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QPlainTextEdit>

namespace dwell {
namespace {

// Throws Error.
FrequencyDomains domainsIn(const QString& text)
{
    std::vector<std::string> lists;
    for (const QString& line : QString{text}.replace(';', '\n').split('\n')) {
        if (!line.trimmed().isEmpty())
            lists.push_back(line.toStdString());
    }
    if (lists.empty())
        throw Error{"there is no domain", "name the CPUs of at least one"};
    return parseDomains(lists);
}

} // namespace

void editDomains(SessionModel& session, QWidget* parent)
{
    auto* dialog = new QDialog{parent};
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Frequency Domains");
    auto* lists = new QPlainTextEdit;
    lists->setObjectName("domains");
    lists->setAccessibleName("The CPUs of each domain");
    lists->setTabChangesFocus(true);
    for (const CpuList& cpus : domainsOf(session.snapshot()->info()).domains)
        lists->appendPlainText(toQString(formatCpuRanges(cpus)));
    QLabel* problem = makeParagraph({}, "warning");
    problem->setObjectName("domainProblem");
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Ok | QDialogButtonBox::Cancel};

    QBoxLayout* column = makeColumn(dialog);
    column->setContentsMargins(12, 12, 12, 12);
    column->addWidget(
        makeParagraph("One line for each set of CPUs that share a clock, such as 0,3-5. On the device, "
                      "/sys/devices/system/cpu/cpufreq/policy*/related_cpus lists them."));
    column->addWidget(lists, 1);
    column->addWidget(problem);
    column->addWidget(buttons);
    problem->hide();

    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [&session, dialog, lists, problem] {
        try {
            session.edit([domains = domainsIn(lists->toPlainText())](SessionInfo& info) {
                storeDomains(info, domains);
            });
            dialog->accept();
        } catch (const Error& error) {
            problem->setText(toSentence(toLine(error.what())));
            problem->show();
        }
    });
    dialog->resize(460, 280);
    dialog->open();
}

} // namespace dwell
