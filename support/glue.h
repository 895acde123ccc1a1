// Comes before the learner's file in every build of an exercise. It includes nothing of Thrust's, and
// instantiates none of its kernels, since either would add seconds to each compile.
#pragma once

#include <stddef.h>

// How a worker, which is C, handles an argument that is a C++ vector.
typedef struct {
    void *(*create)(size_t count, size_t spare); // the items are not initialised; NULL without memory
    void *(*data)(void *vector);
    size_t (*size)(void *vector);
    size_t (*capacity)(void *vector);
    void (*destroy)(void *vector);
} CudalabVector;

#ifdef __cplusplus
#include <exception>

namespace cudalab_glue {

template <class Item> void *raw(Item *pointer) {
    return pointer;
}

template <class Pointer> void *raw(Pointer pointer) {
    return pointer.get();
}

// Thrust's own constructors would fill the storage with a kernel.
template <class Vector> struct Thrust : Vector {
    Thrust(size_t count, size_t spare) {
        this->m_storage.allocate(count + spare);
        this->m_size = count;
    }
};

template <class Vector> struct Standard : Vector {
    Standard(size_t count, size_t spare) : Vector(count + spare) {
        this->resize(count);
    }
};

template <class Held> CudalabVector handle() {
    return {
        [](size_t count, size_t spare) -> void * {
            try {
                return new Held(count, spare);
            } catch (const std::exception &) {
                return nullptr;
            }
        },
        [](void *vector) { return raw(static_cast<Held *>(vector)->data()); },
        [](void *vector) -> size_t { return static_cast<Held *>(vector)->size(); },
        [](void *vector) -> size_t { return static_cast<Held *>(vector)->capacity(); },
        [](void *vector) { delete static_cast<Held *>(vector); },
    };
}

template <class Body> void guarded(Body body, void (*on_exception)(const char *)) {
    try {
        body();
    } catch (const std::exception &thrown) {
        on_exception(thrown.what());
    } catch (...) {
        on_exception("something that is not a std::exception");
    }
}

} // namespace cudalab_glue
#endif
