// Reading fields of JSON objects, where an absent field means zero, false or NULL.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

static inline const char *field_string(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

static inline double field_number(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static inline json_int_t field_integer(const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_integer(value) ? json_integer_value(value) : (json_int_t)json_number_value(value);
}

static inline bool field_flag(const json_t *object, const char *name) {
    return json_is_true(json_object_get(object, name));
}

static inline bool field_is(const json_t *object, const char *name, const char *expected) {
    const char *value = field_string(object, name);
    return value && strcmp(value, expected) == 0;
}
