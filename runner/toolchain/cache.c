#include "toolchain/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"

static const off_t SIZE_LIMIT = (off_t)2 << 30;

void cache_key_add(Text *key, const char *ingredient) {
    if (!ingredient) ingredient = "";
    text_append(key, ingredient, strlen(ingredient) + 1);
}

void cache_key_add_file_identity(Text *key, const char *path) {
    struct stat status = {0};
    if (path) stat(path, &status);
    cache_key_add(key, path);
    text_format(key, "%jd %jd\n", (intmax_t)status.st_size, (intmax_t)status.st_mtime);
}

char *cache_folder(void) {
    AUTO_FREE char *root = path_from_environment("XDG_CACHE_HOME", ".cache");
    return path_join(root, "cudalab");
}

char *cache_entry(const Text *key, Error *error) {
    AUTO_FREE char *folder = cache_folder();
    if (!file_make_folders(folder, error)) return NULL;
    XXH128_hash_t hash = XXH3_128bits(text_view(key), key->length);
    return alloc_format("%s/%016" PRIx64 "%016" PRIx64, folder, hash.high64, hash.low64);
}

bool cache_has(const char *path) {
    return utimensat(AT_FDCWD, path, NULL, 0) == 0 || file_exists(path);
}

typedef struct {
    char *name;
    struct stat status;
} Stored;

static int newest_first(const void *left, const void *right) {
    time_t a = ((const Stored *)left)->status.st_mtime, b = ((const Stored *)right)->status.st_mtime;
    return (a < b) - (a > b);
}

void cache_trim(void) {
    AUTO_FREE char *path = cache_folder();
    DIR *folder = opendir(path);
    if (!folder) return;
    AUTO_FREE Stored *files = NULL;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            *ARRAY_PUSH(files, count) = (Stored){alloc_string(entry->d_name), status};
    }
    if (count) qsort(files, count, sizeof *files, newest_first);
    off_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        kept += files[i].status.st_size;
        if (kept > SIZE_LIMIT) unlinkat(dirfd(folder), files[i].name, 0);
        free(files[i].name);
    }
    closedir(folder);
}
