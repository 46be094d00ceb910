// The classes behind Tracy's C++ macros. Include tracy/Tracy.hpp instead. SPDX-License-Identifier: MIT
#ifndef DWELL_TRACY_CLASSES_HPP
#define DWELL_TRACY_CLASSES_HPP

#include <pthread.h>

// Tracy's own header brings these in, and programs rely on that.
#include <atomic>
#include <string.h>

namespace tracy {
namespace detail {

struct ZoneId {
    uint32_t value;
};

struct LockName {
    const char* text;
};

inline uint32_t openPassing(const char* name, size_t size, bool isActive)
{
    return isActive && DWELL_RECORDING_ && dwell_has_recorder() != 0
               ? dwell_zone_open(dwell_passing_name(name, size), nullptr)
               : 0;
}

inline void log(const char* text)
{
    DWELL_MESSAGE(text);
}

inline void log(size_t size, const char* text)
{
    DWELL_TRACY_MESSAGE_(text, size, 0);
}

} // namespace detail

class ScopedZone {
public:
    explicit ScopedZone(detail::ZoneId id) : m_id(id.value) {}
    explicit ScopedZone(const SourceLocationData* location, bool isActive = true)
        : m_id(isActive && DWELL_RECORDING_
                   ? dwell_zone_open(dwell_name(dwell_tracy_either_(location->name, location->function)),
                                     nullptr)
                   : 0)
    {
    }
    ScopedZone(const SourceLocationData* location, int32_t /*depth*/, bool isActive)
        : ScopedZone(location, isActive)
    {
    }
    // What follows the name has varied: a colour, a depth, and last whether it is active.
    template <typename... Rest>
    ScopedZone(uint32_t /*line*/, const char* /*file*/, size_t /*fileSize*/, const char* function,
               size_t functionSize, const char* name, size_t nameSize, Rest... rest)
        : m_id(detail::openPassing(nameSize > 0 ? name : function, nameSize > 0 ? nameSize : functionSize,
                                   isActiveIn(rest...)))
    {
    }
    ScopedZone(const ScopedZone&) = delete;
    ScopedZone& operator=(const ScopedZone&) = delete;
    __attribute__((always_inline)) ~ScopedZone()
    {
        if (__builtin_expect(m_id != 0, 0))
            dwell_zone_close(m_id);
    }

    // Whether it is being recorded.
    bool IsActive() const { return m_id != 0; }
    void Color(uint32_t) {}
    void Text(const char* text, size_t size)
    {
        if (m_id != 0)
            dwell_zone_add_text(m_id, text, size);
    }
    void Name(const char* text, size_t size)
    {
        if (m_id != 0)
            dwell_zone_rename(m_id, text, size);
    }
    void Value(uint64_t value)
    {
        if (m_id != 0)
            dwell_zone_set_value(m_id, static_cast<int64_t>(value));
    }
    __attribute__((format(printf, 2, 3))) void TextFmt(const char* format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        dwell_zone_format(dwell_zone_add_text, m_id, format, arguments);
        va_end(arguments);
    }
    __attribute__((format(printf, 2, 3))) void NameFmt(const char* format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        dwell_zone_format(dwell_zone_rename, m_id, format, arguments);
        va_end(arguments);
    }

private:
    static bool isActiveIn() { return true; }
    static bool isActiveIn(bool isActive) { return isActive; }
    template <typename First, typename... Rest>
    static bool isActiveIn(First, Rest... rest)
    {
        return isActiveIn(rest...);
    }

    const uint32_t m_id;
};

// A recursive mutex counts as held from its first lock to its last unlock.
template <typename Mutex>
class Lockable {
public:
    constexpr Lockable(detail::LockName name) : m_mutex(), m_text(name.text) {}
    Lockable(const SourceLocationData* location)
        : m_mutex(), m_text(dwell_tracy_either_(location->name, location->function))
    {
    }
    Lockable(const Lockable&) = delete;
    Lockable& operator=(const Lockable&) = delete;

    void lock()
    {
        const bool isRecorded = DWELL_RECORDING_ && m_holder.load(std::memory_order_relaxed) != self();
        if (isRecorded)
            note(DWELL_LOCK_WAITING, false);
        m_mutex.lock();
        if (isRecorded)
            hold(DWELL_LOCK_ACQUIRED);
        ++m_depth;
    }

    bool try_lock()
    {
        if (!m_mutex.try_lock())
            return false;
        if (m_depth++ == 0 && DWELL_RECORDING_)
            hold(DWELL_LOCK_TAKEN_AT_ONCE);
        return true;
    }

    void unlock()
    {
        if (--m_depth == 0 && m_holder.load(std::memory_order_relaxed) != 0) {
            m_holder.store(0, std::memory_order_relaxed);
            note(DWELL_LOCK_RELEASED, false);
        }
        m_mutex.unlock();
    }

    void Mark(const SourceLocationData*) {}
    // Call it while nobody waits for the lock or holds it.
    void CustomName(const char* text, size_t size)
    {
        __atomic_store_n(&m_name, dwell_passing_name(text, size), __ATOMIC_RELAXED);
    }

protected:
    void note(enum dwell_lock_event event, bool isShared)
    {
        if (DWELL_RECORDING_)
            dwell_lock_event(dwell_literal_(&m_name, m_text), this, event, isShared);
    }

    Mutex m_mutex;

private:
    static uintptr_t self() { return uintptr_t(pthread_self()); }

    void hold(enum dwell_lock_event event)
    {
        m_holder.store(self(), std::memory_order_relaxed);
        note(event, false);
    }

    const char* m_text;
    uint32_t m_name = 0;
    uint32_t m_depth = 0;
    std::atomic<uintptr_t> m_holder{0}; // of a hold that is being recorded
};

template <typename Mutex>
class SharedLockable : public Lockable<Mutex> {
public:
    using Lockable<Mutex>::Lockable;

    void lock_shared()
    {
        this->note(DWELL_LOCK_WAITING, true);
        this->m_mutex.lock_shared();
        this->note(DWELL_LOCK_ACQUIRED, true);
    }

    bool try_lock_shared()
    {
        if (!this->m_mutex.try_lock_shared())
            return false;
        this->note(DWELL_LOCK_TAKEN_AT_ONCE, true);
        return true;
    }

    void unlock_shared()
    {
        this->note(DWELL_LOCK_RELEASED, true);
        this->m_mutex.unlock_shared();
    }
};

} // namespace tracy

#endif
