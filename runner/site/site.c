#include "site/site.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "site/trust.h"

enum { FORMAT = 1, DAY = 86400, MISSPELLING_DISTANCE = 3 };

typedef enum { AS_PATH, AS_BACKEND, AS_SECONDS, AS_WHOLE, AS_WORDS, AS_FLAG } Reading;

typedef struct {
    const char *name;
    Reading reading;
    size_t offset;
    const char *example;
    double least, most;
} Setting;

static const Setting SETTINGS[] = {
    {"course", AS_PATH, offsetof(Site, course), "\"/srv/cuda/course\"", 0, 0},
    {"class", AS_PATH, offsetof(Site, class_folder), "\"/srv/cuda/class\"", 0, 0},
    {"backend", AS_BACKEND, offsetof(Site, backend), "\"auto\"", 0, 0},
    {"nvcc", AS_PATH, offsetof(Site, nvcc), "\"/usr/local/cuda/bin/nvcc\"", 0, 0},
    {"timeout", AS_SECONDS, offsetof(Site, timeout), "10", 0.1, DAY},
    {"max_timeout", AS_SECONDS, offsetof(Site, max_timeout), "60", 0.1, DAY},
    {"worker_memory_mb", AS_WHOLE, offsetof(Site, worker_memory_mb), "2048", 64, 1 << 24},
    {"compiles", AS_WHOLE, offsetof(Site, compiles), "16", 1, 1024},
    {"queue_folder", AS_PATH, offsetof(Site, queue_folder), "\"/srv/cuda/queue\"", 0, 0},
    {"turn_seconds", AS_SECONDS, offsetof(Site, turn_seconds), "120", 1, DAY},
    {"gpu_checks", AS_WHOLE, offsetof(Site, gpu_checks), "4", 1, 64},
    {"shared_cache", AS_PATH, offsetof(Site, shared_cache), "\"/srv/cuda/cache\"", 0, 0},
    {"instructors", AS_WORDS, offsetof(Site, instructors), "[\"teacher\"]", 0, 0},
    {"launcher", AS_WORDS, offsetof(Site, launcher), "[\"srun\", \"--gpus=1\"]", 0, 0},
    {"launch_simulator", AS_FLAG, offsetof(Site, launch_simulator), "true", 0, 0},
};

typedef struct {
    Site *site;
    const char *path, *text;
    Error *error;
} Reader;

// jansson keeps no positions, so look for the name with a colon after it. 1 if it is spelt with escapes.
static int line_of(const char *text, const char *name) {
    AUTO_FREE char *quoted = alloc_format("\"%s\"", name);
    int line = 1;
    for (const char *at = text; *at; line += *at++ == '\n') {
        if (!string_starts_with(at, quoted)) continue;
        const char *after = at + strlen(quoted);
        if (after[strspn(after, " \t\n")] == ':') return line;
    }
    return 1;
}

PRINTF_LIKE(3) static bool refuse(const Reader *reader, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = alloc_vformat(format, arguments);
    va_end(arguments);
    return error_set(reader->error, "%s:%d: %s", reader->path, line_of(reader->text, name), reason);
}

static bool refuse_value(const Reader *reader, const Setting *setting) {
    static const char *const WANTED[] = {[AS_PATH] = "a path in quotes, without ~ or $",
                                         [AS_BACKEND] = "\"auto\", \"gpu\" or \"sim\"",
                                         [AS_SECONDS] = "a number of seconds",
                                         [AS_WHOLE] = "a whole number",
                                         [AS_WORDS] = "a list of words, each in its own quotes",
                                         [AS_FLAG] = "true or false"};
    AUTO_TEXT Text range = {0};
    if (setting->most > 0) text_format(&range, " from %g to %.0f", setting->least, setting->most);
    return refuse(reader, setting->name, "%s takes %s%s. For example: \"%s\": %s", setting->name,
                  WANTED[setting->reading], text_view(&range), setting->name, setting->example);
}

static bool read_words(const json_t *value, Strings *words) {
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *word = json_string_value(json_array_get(value, i));
        if (!word || (i == 0 && !*word)) return false;
        strings_add(words, word);
    }
    return json_is_array(value);
}

static bool read_value(const Reader *reader, const Setting *setting, const json_t *value) {
    void *field = (char *)reader->site + setting->offset;
    const char *string = json_is_string(value) ? json_string_value(value) : "";
    double number = json_number_value(value);
    bool in_range = number >= setting->least && number <= setting->most;
    AUTO_FREE char *folder = path_folder(reader->path);
    switch (setting->reading) {
    case AS_PATH:
        *(char **)field = *string == '/' ? alloc_string(string) : path_join(folder, string);
        return *string && !strchr("~$", *string);
    case AS_BACKEND:
        *(char **)field = alloc_string(string);
        return strcmp(string, "auto") == 0 || strcmp(string, "gpu") == 0 || strcmp(string, "sim") == 0;
    case AS_SECONDS: *(double *)field = number; return in_range;
    case AS_WHOLE:
        *(long *)field = (long)json_integer_value(value);
        return in_range && json_is_integer(value);
    case AS_WORDS: return read_words(value, field);
    case AS_FLAG: *(bool *)field = json_is_true(value); return json_is_boolean(value);
    }
    return false;
}

static bool read_setting(const Reader *reader, const char *name, const json_t *value) {
    const Setting *nearest = SETTINGS;
    AUTO_TEXT Text names = {0};
    for (const Setting *setting = SETTINGS; setting < SETTINGS + COUNT_OF(SETTINGS); setting++) {
        if (string_distance(name, setting->name) < string_distance(name, nearest->name)) nearest = setting;
        text_format(&names, ", %s", setting->name);
    }
    size_t distance = string_distance(name, nearest->name);
    if (distance == 0) return read_value(reader, nearest, value) || refuse_value(reader, nearest);
    if (distance <= MISSPELLING_DISTANCE)
        return refuse(reader, name, "there is no setting \"%s\". Did you mean \"%s\"?", name, nearest->name);
    return refuse(reader, name, "there is no setting \"%.60s\". The settings are: format%s.", name,
                  text_view(&names));
}

static bool check_format(const Reader *reader, const json_t *format) {
    if (json_integer_value(format) > FORMAT)
        return refuse(reader, "format",
                      "this file has format %lld, and this cudalab reads format %d. Upgrade cudalab.",
                      (long long)json_integer_value(format), FORMAT);
    return json_integer_value(format) == FORMAT ||
           refuse(reader, "format", "a site file is one object that begins {\"format\": %d, ...", FORMAT);
}

static bool check_together(const Reader *reader) {
    const Site *site = reader->site;
    if (site->max_timeout > 0 && site->timeout > site->max_timeout)
        return refuse(reader, "timeout", "timeout is above max_timeout. Lower the one or raise the other.");
    if (site->launch_simulator && !site->launcher.count)
        return refuse(reader, "launch_simulator",
                      "launch_simulator needs a launcher. Add one, such as \"launcher\": [\"srun\"]");
    return true;
}

bool site_parse(Site *site, const char *path, const char *text, Error *error) {
    *site = (Site){0};
    Reader reader = {site, path, text, error};
    json_error_t syntax;
    json_auto_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
    if (!root)
        return error_set(error,
                         "%s:%d: %s. The file is JSON: names in double quotes, each once, a comma between "
                         "settings and none after the last. For a comment, add \"#\": \"...\"",
                         path, syntax.line, syntax.text);
    if (!check_format(&reader, json_object_get(root, "format"))) return false;
    const char *name;
    json_t *value;
    json_object_foreach(root, name, value)
        if (*name != '#' && strcmp(name, "format") != 0 && !read_setting(&reader, name, value)) return false;
    return check_together(&reader);
}

void site_free(Site *site) {
    for (const Setting *setting = SETTINGS; setting < SETTINGS + COUNT_OF(SETTINGS); setting++) {
        void *field = (char *)site + setting->offset;
        if (setting->reading == AS_PATH || setting->reading == AS_BACKEND) free(*(char **)field);
        if (setting->reading == AS_WORDS) strings_free(field);
    }
    free(site->path);
    free(site->problem);
    *site = (Site){0};
}

Strings site_places(void) {
    static const char INSTALLED[] = "/lib/cudalab";
    Strings places = {0};
    AUTO_FREE char *folder = path_folder(path_of_program());
    if (string_ends_with(folder, INSTALLED))
        strings_adopt(&places, alloc_format("%.*s/etc/cudalab/site.json",
                                            (int)(strlen(folder) - strlen(INSTALLED)), folder));
    strings_add(&places, "/etc/cudalab/site.json");
    return places;
}

// A file that is there but hidden from us counts as found: its limits must not lapse in silence.
static char *locate(void) {
    const char *chosen = getenv("CUDALAB_SITE");
    if (chosen && *chosen) return strcmp(chosen, "none") == 0 ? NULL : path_absolute(chosen);
    AUTO_STRINGS Strings places = site_places();
    for (size_t i = 0; i < places.count; i++)
        if (access(places.items[i], F_OK) == 0 || errno == EACCES) return alloc_string(places.items[i]);
    return NULL;
}

static Site this_site;

static void read_this_site(void) {
    char *path = locate();
    if (!path) return;
    Error error = {0};
    AUTO_FREE char *text = file_read_text(path, &error);
    if (!text || !trust_path(path, NULL, &error) || !site_parse(&this_site, path, text, &error)) {
        site_free(&this_site);
        this_site.problem = alloc_format("the site file cannot be used: %s", error.message);
    }
    this_site.path = path;
    error_clear(&error);
}

const Site *site_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_this_site);
    return &this_site;
}

bool site_check(Error *error) {
    return !site_get()->problem || error_set(error, "%s", site_get()->problem);
}

bool site_check_course(Error *error) {
    const Site *site = site_get();
    return !site->course || trust_tree(site->course, &site->instructors, error) ||
           error_set(error, "the course that %s names cannot be used: %s", site->path, error->message);
}

void site_keep_local(void) {
    site_get();
    free(this_site.shared_cache);
    this_site.shared_cache = NULL;
    strings_free(&this_site.launcher);
    this_site.launch_simulator = false;
}
