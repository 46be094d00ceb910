/* AIR's C++ calls, recorded by Dwell. SPDX-License-Identifier: MIT
 *
 *   airlog("Node", "Item", index, value);
 *   air_request_data({"Node"}, [](const std::string& json) { return 0; });
 *
 * Every call counts, so nothing needs starting or stopping. air_finalize ends the program's subscriptions. */
#ifndef DWELL_AIR_H
#define DWELL_AIR_H

#include "dwell_calls.h"
#include "dwell_json.h"

// Source written for AIR leans on headers that it brought along.
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <mutex>

#include <pthread.h>
#include <unistd.h>

#define airlog(node, item, ...)                                                                              \
    ::dwell_air::log<::dwell_air::findNode(node), ::dwell_air::findItem(::dwell_air::findNode(node), item)>( \
        __VA_ARGS__)

// All of this is static, since the libraries of one program may have different configurations.
namespace dwell_air {

enum : uint32_t { Unknown = UINT32_MAX };

DWELL_AIR_TABLE_ uint32_t nodesByName[] = {DWELL_AIR_NODES_BY_NAME_};

static constexpr int compare(const char* left, const char* right)
{
    return *left != *right || *left == 0
               ? static_cast<unsigned char>(*left) - static_cast<unsigned char>(*right)
               : compare(left + 1, right + 1);
}

static constexpr uint32_t findNode(const char* name, uint32_t first = 0,
                                   uint32_t count = DWELL_AIR_NODE_COUNT_)
{
    return count == 1 ? (compare(name, dwell_air_nodes_[nodesByName[first]].name) == 0 ? nodesByName[first]
                                                                                       : Unknown)
           : compare(name, dwell_air_nodes_[nodesByName[first + count / 2]].name) < 0
               ? findNode(name, first, count / 2)
               : findNode(name, first + count / 2, count - count / 2);
}

// By halves, to stay within the compiler's depth of recursion. At most one half has it, and Unknown is all
// ones.
static constexpr uint32_t findAmong(const char* const* items, const char* name, uint32_t first,
                                    uint32_t count)
{
    return count == 1 ? (compare(name, items[first]) == 0 ? first : Unknown)
                      : findAmong(items, name, first, count / 2) &
                            findAmong(items, name, first + count / 2, count - count / 2);
}

static constexpr uint32_t findItem(uint32_t node, const char* name)
{
    return node == Unknown ? 0
                           : findAmong(dwell_air_items_ + dwell_air_nodes_[node].first_item, name, 0,
                                       dwell_air_nodes_[node].item_count);
}

template <uint32_t Node, uint32_t Item>
DWELL_INLINE_ void log(uint64_t index, uint64_t value)
{
    static_assert(Node != Unknown, "airlog: the configuration has no such node");
    static_assert(Item != Unknown, "airlog: the node's filter has no such item");
#if DWELL_AIR_RECORDS_
    constexpr dwell_node_config node = dwell_air_nodes_[Node != Unknown ? Node : 0];
    constexpr const char* item = dwell_air_items_[Item != Unknown ? node.first_item + Item : 0];
    constexpr const char* next = dwell_air_items_[Item != Unknown ? node.first_item + Item + 1 : 0];
    alignas(8) static uint64_t known;
    if (node.is_built != 0)
        dwell_air_call_(&known, node.type, node.name, item, next, Item, node.item_count, index, value);
#else
    (void)index, (void)value;
#endif
}

// A subscriber takes a JSONdoc, which is a std::string too, or else plain characters.
template <typename Subscriber>
static auto deliver(Subscriber& subscriber, const char* json, int) -> decltype(subscriber(air::JSONdoc{json}))
{
    return subscriber(air::JSONdoc{json});
}

template <typename Subscriber>
static int deliver(Subscriber& subscriber, const char* json, long)
{
    return subscriber(json);
}

template <typename Subscriber>
static int notify(const char* json, int isLast, void* context) noexcept
{
    Subscriber* subscriber = static_cast<Subscriber*>(context);
    const int answer = deliver(*subscriber, json, 0);
    if (answer != 0 || isLast != 0)
        delete subscriber;
    return answer;
}

} // namespace dwell_air

DWELL_INLINE_ void air_initialize(uint32_t /*cpu*/ = 0) {}
DWELL_INLINE_ void air_activate() {}
DWELL_INLINE_ void air_deactivate() {}

DWELL_INLINE_ void air_finalize()
{
    dwell_air_finalize_();
}

// Returns false if there will be no reports.
template <typename Subscriber, typename Names>
static bool air_request_data(const Names& nodes, Subscriber subscriber)
{
#if DWELL_AIR_RECORDS_
    const std::vector<std::string> names(std::begin(nodes), std::end(nodes));
    std::vector<const char*> texts;
    texts.reserve(names.size());
    for (const std::string& name : names)
        texts.push_back(name.c_str());
    Subscriber* kept = new Subscriber(std::move(subscriber));
    if (dwell_subscribe(texts.data(), texts.size(), 0, dwell_air::notify<Subscriber>,
                        static_cast<void*>(kept)) != 0)
        return true;
    delete kept;
#else
    (void)nodes, (void)subscriber;
#endif
    return false;
}

template <typename Subscriber>
static bool air_request_data(std::initializer_list<std::string> nodes, Subscriber subscriber)
{
    return air_request_data(std::vector<std::string>(nodes), std::move(subscriber));
}

#endif
