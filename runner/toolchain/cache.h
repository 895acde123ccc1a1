// Build results, stored under a hash of everything that went into them.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The key is built by adding each ingredient in turn.
void cache_key_add(Text *key, const char *ingredient);
void cache_key_add_file_identity(Text *key, const char *path); // its size and time, not its content

char *cache_folder(void);
// The entry's path without an extension. It creates the folder.
char *cache_entry(const Text *key, Error *error);
bool cache_has(const char *path); // and marks it as recently used
void cache_trim(void);            // drops the least recently used files beyond the size limit
