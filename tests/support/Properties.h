#pragma once

#include <QTest>

#include <rapidcheck.h>

#include <random>
#include <sstream>

namespace dwell::test {

// Large inputs are drawn from this, seeded by RapidCheck, which reports the seed of a failure.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : m_engine{seed} {}

    std::int64_t below(std::int64_t bound) { return std::int64_t(m_engine() % std::uint64_t(bound)); }
    // Small and large are equally likely.
    std::int64_t ofAnySize(int mostBits) { return below(std::int64_t{1} << below(mostBits + 1)); }
    bool oneIn(std::int64_t count) { return below(count) == 0; }
    std::uint64_t bits() { return m_engine(); }

private:
    std::mt19937_64 m_engine;
};

// The same cases on every run. RC_ASSERT evaluates both sides of a || unless it is in parentheses.
template <typename Property>
bool holdsForAll(int caseCount, Property property)
{
    rc::detail::TestParams parameters;
    parameters.seed = 20270102;
    parameters.maxSuccess = caseCount;
    parameters.disableShrinking = true;
    const auto withDice = [&] {
        Dice dice{*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())};
        property(dice);
    };
    const rc::detail::TestResult result =
        rc::detail::checkTestable(withDice, rc::detail::TestMetadata{}, parameters);
    if (result.template is<rc::detail::SuccessResult>())
        return true;
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    qWarning("%s", message.str().c_str());
    return false;
}

} // namespace dwell::test
