#pragma once

#include <QObject>
#include <QStringList>

namespace dwell::test {

int registerTest(const QMetaObject* type, QObject* (*create)()) noexcept;

// PROGRAM runs every class; PROGRAM CLASS [Qt Test's arguments] runs one.
int runRegisteredTests(QStringList arguments);

} // namespace dwell::test

#define DWELL_TEST(Class)                                                                                    \
    [[maybe_unused]] static const int registered##Class =                                                    \
        dwell::test::registerTest(&Class::staticMetaObject, []() -> QObject* { return new (Class); })
