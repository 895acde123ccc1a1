// How findings speak of threads and places in memory. Each function returns a new string.
#pragma once

#include "sim/observe/access.h"

typedef struct {
    uint32_t grid[3], block[3];
    bool library; // its blocks are not the learner's, who may not have heard of any
} Shape;

char *naming_thread(const Shape *shape, uint32_t thread);
// "`tile[17]`", where an element is taken to be as wide as the access unless the buffer knows better.
char *naming_element(const Watched *buffer, int64_t offset, unsigned access_size);
// Adds the place where an unnamed allocation was made, if that is known and there is room.
void naming_add_allocation(Finding *finding, const Allocation *allocation);
