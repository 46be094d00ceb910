#pragma once

#include "core/lanes/Omissions.h"
#include "core/lanes/Snapshot.h"
#include "core/model/Selection.h"

#include <condition_variable>
#include <functional>
#include <list>
#include <stop_token>
#include <typeindex>

namespace dwell {

// The latest results of operators on one snapshot, up to a budget. Many tables rest on the same few, so a
// report or a window reads the events once for them all. Safe to use from several threads.
class Memo {
public:
    explicit Memo(std::size_t budgetBytes) : m_budget{budgetBytes} {}

    struct Question {
        std::type_index work;
        Selection selection;
        std::int64_t variant = 0;

        bool operator==(const Question&) const = default;
    };
    struct Answer {
        std::shared_ptr<const void> result;
        std::size_t bytes = 0;
        std::shared_ptr<const Omissions> omissions;
    };

    // Whoever asks what is being worked out waits for that, and takes over if it throws.
    Answer answer(const Question& question, const std::stop_token& stop, const std::function<Answer()>& work);

private:
    struct Entry {
        Question question;
        std::optional<Answer> answer; // unset while it is being worked out
    };

    void keep(const std::shared_ptr<Entry>& entry, const Answer& answer);

    const std::size_t m_budget;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::list<std::shared_ptr<Entry>> m_entries; // the latest first
};

// Returns work(data), from the snapshot's memo if it has one. Beyond its own type, the work may depend only
// on the selection and the variant. bytesOf(result) may be rough.
template <typename Work, typename BytesOf>
auto recall(const Snapshot& data, const Selection& selection, std::int64_t variant,
            const std::stop_token& stop, Work work, BytesOf bytesOf)
{
    using Result = decltype(work(data));
    if (data.memo() == nullptr)
        return work(data);
    const Memo::Answer answer = data.memo()->answer({typeid(Work), selection, variant}, stop, [&] {
        const Snapshot own = data.afresh();
        const auto result = std::make_shared<Result>(work(own));
        const auto omissions = std::make_shared<Omissions>();
        omissions->add(own.omissions());
        return Memo::Answer{result, bytesOf(*result), omissions};
    });
    data.omissions().add(*answer.omissions);
    return *static_cast<const Result*>(answer.result.get());
}

// Without the parts that narrow nothing, so that more questions are the same.
inline Selection narrowingOf(Selection selection)
{
    selection.function.reset();
    if (!selection.timeliness)
        selection.deadline.reset();
    return selection;
}

template <typename Item>
std::size_t bytesIn(const std::vector<Item>& items)
{
    return items.size() * sizeof(Item);
}

} // namespace dwell
