#include "tests/support/TestRegistry.h"

#include <QTest>

#include <memory>
#include <vector>

namespace dwell::test {
namespace {

struct Entry {
    const QMetaObject* type;
    QObject* (*create)();
};

std::vector<Entry>& entries()
{
    static std::vector<Entry> all;
    return all;
}

} // namespace

int registerTest(const QMetaObject* type, QObject* (*create)()) noexcept
{
    entries().push_back({type, create});
    return 0;
}

int runRegisteredTests(QStringList arguments)
{
    const QString wanted = arguments.size() > 1 ? arguments.takeAt(1) : QString{};
    int ran = 0;
    int failed = 0;
    for (const Entry& entry : entries()) {
        if (!wanted.isEmpty() && QString{entry.type->className()}.section("::", -1) != wanted)
            continue;
        const std::unique_ptr<QObject> test{entry.create()};
        failed += QTest::qExec(test.get(), arguments);
        ++ran;
    }
    if (ran == 0)
        qWarning() << "no test class is named" << wanted;
    return ran == 0 || failed > 0 ? 1 : 0;
}

} // namespace dwell::test
