#include "classroom/roster.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fields.h"
#include "base/file.h"
#include "classroom/hand_in.h"

// Each limit but the first is for one account, so that a flood costs only its maker.
enum { FILE_LIMIT = (1 << 20) + 4096, MOST_FILES = 20000, MOST_BYTES = 256 << 20, MOST_NAMES = 500 };

typedef struct {
    char *name;
    uid_t uid;
    struct timespec written;
} Entry;

// The state of reading one account's files in one box.
typedef struct {
    Roster *roster;
    const Classroom *classroom;
    Box box;
    time_t due;
    const char *folder;
    size_t files, bytes, ignored;
    const char *first_ignored, *reason;
} Reading;

// By account, and then newest first.
static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->uid != b->uid) return a->uid < b->uid ? -1 : 1;
    if (a->written.tv_sec != b->written.tv_sec) return a->written.tv_sec > b->written.tv_sec ? -1 : 1;
    if (a->written.tv_nsec != b->written.tv_nsec) return a->written.tv_nsec > b->written.tv_nsec ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool list_box(const char *path, Entry **entries, size_t *count, Error *error) {
    DIR *folder = opendir(path);
    if (!folder) return error_errno(error, "cannot read %s", path);
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        struct stat status;
        if (*entry->d_name == '.') continue; // still being written
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            *ARRAY_PUSH(*entries, *count) =
                (Entry){alloc_string(entry->d_name), status.st_uid, status.st_mtim};
        else if (errno != ENOENT)
            break;
    }
    bool ok = errno == 0 || error_errno(error, "cannot read %s", path);
    closedir(folder);
    if (*count) qsort(*entries, *count, sizeof **entries, compare_entries);
    return ok;
}

static Learner *find_learner(Roster *roster, uid_t uid, const char *name) {
    size_t namesakes = 0;
    for (Learner *learner = roster->learners; learner < roster->learners + roster->count; learner++) {
        if (learner->uid != uid) continue;
        if (name && learner->name ? strcmp(name, learner->name) == 0 : name == learner->name) return learner;
        namesakes++;
    }
    if (namesakes >= MOST_NAMES) return NULL;
    Learner *added = ARRAY_PUSH(roster->learners, roster->count);
    *added = (Learner){uid, classroom_account_name(uid), alloc_string(name), .attempts = json_object()};
    return added;
}

// A learner may have several workspaces. The newest word on an exercise stands, but solved stays solved.
static void add_summary(Learner *learner, const json_t *label) {
    const char *key;
    json_t *entry;
    json_object_foreach(json_object_get(label, "exercises"), key, entry) {
        json_t *known = json_object_get(learner->attempts, key);
        bool solved = field_flag(known, "solved") || field_flag(entry, "solved");
        if (!json_is_object(entry)) continue;
        if (!known || field_number(entry, "at") > field_number(known, "at"))
            json_object_set(learner->attempts, key, entry);
        json_object_set_new(json_object_get(learner->attempts, key), "solved", json_boolean(solved));
    }
}

static void add_version(Learner *learner, const char *exercise, const char *path, const char *source,
                        time_t received, time_t due) {
    Work *work = (Work *)learner_work(learner, exercise);
    if (!work)
        *(work = ARRAY_PUSH(learner->works, learner->work_count)) =
            (Work){.exercise = alloc_string(exercise)};
    if (due && received > due) {
        work->late++;
    } else if (work->versions++ == 0) {
        work->source = alloc_string(source);
        work->path = alloc_string(path);
        work->receipt = hand_in_code(path_name(path), source);
        work->received = received;
    }
}

// Returns why the file does not count, or NULL. The label must name this class and this very file, or a
// classmate could link or move here something else that the owner once wrote.
static const char *accept_content(Reading *reading, const char *path, char *content,
                                  const struct stat *status) {
    json_auto_t *label = classroom_take_label(content);
    const char *name = field_string(label, "name"), *exercise = field_string(label, "exercise");
    if (field_number(label, "version") > CLASSROOM_FORMAT) return "a later cudalab wrote it. Update yours";
    if (!field_is(label, "class", reading->classroom->id) || !field_is(label, "file", path_name(path)) ||
        (name && !classroom_name_is_sound(name)) || (reading->box == BOX_SUBMISSIONS && !exercise))
        return "it is damaged, or cudalab did not put it there";
    Learner *learner = find_learner(reading->roster, status->st_uid, name);
    if (!learner) return "the account has used too many names";
    if (reading->box == BOX_ATTEMPTS)
        add_summary(learner, label);
    else // an owner can set every time of a file but this one
        add_version(learner, exercise, path, content, status->st_ctime, reading->due);
    return NULL;
}

static const char *objection(const Reading *reading, const struct stat *status) {
    if (!S_ISREG(status->st_mode)) return "it is not an ordinary file";
    if (status->st_mode & (S_IWGRP | S_IWOTH)) return "others could have written it";
    if (status->st_size > FILE_LIMIT) return "it is larger than 1 MB";
    if (reading->files >= MOST_FILES || reading->bytes >= MOST_BYTES) return "the account has too much here";
    return NULL;
}

// The file is examined again after it is read, so that a change meanwhile shows in its time.
static bool read_open_file(Reading *reading, int fd, const char *path, const char **reason) {
    struct stat status;
    if (fstat(fd, &status) != 0) return false;
    if ((*reason = objection(reading, &status))) return true;
    reading->files++;
    reading->bytes += status.st_size;
    AUTO_FREE char *content = alloc_zeroed(status.st_size + 1, 1);
    if (read(fd, content, status.st_size) < 0 || fstat(fd, &status) != 0) return false;
    *reason = accept_content(reading, path, content, &status);
    return true;
}

// False only if the machine failed: that must not look like work that was never handed in.
static bool read_entry(Reading *reading, const char *name, Error *error) {
    AUTO_FREE char *path = path_join(reading->folder, name);
    const char *reason = NULL;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && (errno == EACCES || errno == EWOULDBLOCK)) reason = "its owner has closed it to you";
    if (fd < 0 && (errno == ELOOP || errno == ENXIO)) reason = "it is not an ordinary file";
    bool ok = fd < 0 ? reason || errno == ENOENT : read_open_file(reading, fd, path, &reason);
    if (!ok) error_errno(error, "cannot read %s", path);
    if (fd >= 0) close(fd);
    if (reason && reading->ignored++ == 0) {
        reading->first_ignored = name;
        reading->reason = reason;
    }
    return ok;
}

static void note_ignored(const Reading *reading, uid_t uid) {
    if (!reading->ignored) return;
    AUTO_FREE char *login = classroom_account_name(uid);
    strings_adopt(&reading->roster->ignored,
                  alloc_format("Ignored %zu file%s of %s, %s %s/%.80s: %s.", reading->ignored,
                               reading->ignored == 1 ? "" : "s", login,
                               reading->ignored == 1 ? "namely" : "such as", path_name(reading->folder),
                               reading->first_ignored, reading->reason));
}

static bool read_box(Roster *roster, const Classroom *classroom, Box box, time_t due, Error *error) {
    AUTO_FREE char *folder = classroom_box_path(classroom, box);
    AUTO_FREE Entry *entries = NULL;
    size_t count = 0;
    bool ok = list_box(folder, &entries, &count, error);
    for (size_t i = 0; ok && i < count;) {
        Reading reading = {roster, classroom, box, due, .folder = folder};
        uid_t uid = entries[i].uid;
        while (ok && i < count && entries[i].uid == uid) ok = read_entry(&reading, entries[i++].name, error);
        note_ignored(&reading, uid);
    }
    for (size_t i = 0; i < count; i++) free(entries[i].name);
    return ok;
}

static int compare_learners(const void *left, const void *right) {
    const Learner *a = left, *b = right;
    AUTO_FREE char *first = learner_label(a), *second = learner_label(b);
    for (char *c = first; *c; c++) *c = (char)tolower((unsigned char)*c);
    for (char *c = second; *c; c++) *c = (char)tolower((unsigned char)*c);
    int order = strverscmp(first, second);
    return order ? order : (a->uid > b->uid) - (a->uid < b->uid);
}

bool roster_read(Roster *roster, const Classroom *classroom, time_t due, Error *error) {
    *roster = (Roster){0};
    if (geteuid() != classroom->instructor && geteuid() != 0) {
        AUTO_FREE char *login = classroom_account_name(classroom->instructor);
        return error_usage(error, "only the class's instructor, %s, can see its work", login);
    }
    if (!read_box(roster, classroom, BOX_ATTEMPTS, due, error) ||
        !read_box(roster, classroom, BOX_SUBMISSIONS, due, error))
        return false;
    if (roster->count) qsort(roster->learners, roster->count, sizeof *roster->learners, compare_learners);
    return true;
}

void roster_free(Roster *roster) {
    for (Learner *learner = roster->learners; learner < roster->learners + roster->count; learner++) {
        for (Work *work = learner->works; work < learner->works + learner->work_count; work++) {
            free(work->exercise);
            free(work->source);
            free(work->path);
            free(work->receipt);
        }
        free(learner->works);
        free(learner->login);
        free(learner->name);
        json_decref(learner->attempts);
    }
    free(roster->learners);
    strings_free(&roster->ignored);
    *roster = (Roster){0};
}

const Work *learner_work(const Learner *learner, const char *exercise) {
    for (size_t i = 0; i < learner->work_count; i++)
        if (strcmp(learner->works[i].exercise, exercise) == 0) return &learner->works[i];
    return NULL;
}

char *learner_label(const Learner *learner) {
    return learner->name ? alloc_format("%s (unauthenticated)", learner->name) : alloc_string(learner->login);
}
