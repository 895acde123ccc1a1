#include "site/trust.h"

#include <dirent.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"

enum { RECORD_BYTES = 1 << 14, MOST_LINKS = 40 };

// Its number, if it has no name.
static char *account_name(uid_t uid) {
    char bytes[RECORD_BYTES];
    struct passwd record, *account = NULL;
    getpwuid_r(uid, &record, bytes, sizeof bytes, &account);
    return account ? alloc_string(account->pw_name) : alloc_format("%u", uid);
}

static bool owns(uid_t uid, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == uid;
}

// In a user namespace root goes by another number, which the owner of /usr gives away.
static bool is_keeper(uid_t uid, const Strings *instructors) {
    if (uid == 0 || uid == geteuid() || owns(uid, path_of_program()) || owns(uid, "/usr")) return true;
    AUTO_FREE char *name = account_name(uid);
    const char *chosen = getenv("CUDALAB_INSTRUCTOR");
    return (chosen && strcmp(chosen, name) == 0) || (instructors && strings_contain(instructors, name));
}

// Systems that give each account a group of its own also give it a umask of 002. With an access list,
// the group's bits stand for whoever the list names.
static bool group_is_private(const char *path, const struct stat *status) {
    char bytes[RECORD_BYTES];
    struct group record, *group = NULL;
    getgrgid_r(status->st_gid, &record, bytes, sizeof bytes, &group);
    AUTO_FREE char *owner = account_name(status->st_uid);
    if (!group || strcmp(group->gr_name, owner) != 0) return false;
    for (char **member = group->gr_mem; *member; member++)
        if (strcmp(*member, owner) != 0) return false;
    return getxattr(path, "system.posix_acl_access", NULL, 0) <= 0;
}

typedef struct {
    const Strings *instructors;
    bool may_seal, sealed; // sealed: inside a folder that only its owner can enter
    int links;
    Error *error;
} Walk;

// In a sticky folder such as /tmp, others can add names but not replace ours: enough on the way, though
// not for the folder that is asked about.
static bool examine(const Walk *walk, const char *path, const struct stat *status, bool on_the_way) {
    if (!is_keeper(status->st_uid, walk->instructors)) {
        AUTO_FREE char *owner = account_name(status->st_uid);
        return error_set(walk->error,
                         "%s belongs to the account %s, who could change it. If that is your instructor, "
                         "set CUDALAB_INSTRUCTOR=%s",
                         path, owner, owner);
    }
    if (walk->sealed || S_ISLNK(status->st_mode) || (on_the_way && status->st_mode & S_ISVTX)) return true;
    bool open = status->st_mode & S_IWOTH || (status->st_mode & S_IWGRP && !group_is_private(path, status));
    return !open ||
           error_set(walk->error, "other accounts can write to %s. Its owner can run `chmod go-w %s`", path,
                     path);
}

// The way to `folder` has been examined.
static bool descend(Walk *walk, const char *folder, const char *rest) {
    rest += strspn(rest, "/");
    if (!*rest) return true;
    AUTO_FREE char *name = alloc_substring(rest, strcspn(rest, "/")), *path = path_join(folder, name);
    rest += strlen(name);
    struct stat status;
    if (lstat(path, &status) != 0) return error_errno(walk->error, "cannot read %s", path);
    if (strcmp(name, "..") == 0) walk->sealed = false;
    if (!examine(walk, path, &status, rest[strspn(rest, "/")] != '\0')) return false;
    if (walk->may_seal && !(status.st_mode & (S_IXGRP | S_IXOTH))) walk->sealed = true;
    if (!S_ISLNK(status.st_mode)) return descend(walk, path, rest);
    char target[PATH_MAX] = "";
    if (++walk->links > MOST_LINKS || readlink(path, target, sizeof target - 1) < 0)
        return error_set(walk->error, "the link %s leads nowhere", path);
    AUTO_FREE char *onward = alloc_format("%s%s", target, rest);
    if (*target == '/') walk->sealed = false;
    return descend(walk, *target == '/' ? "/" : folder, onward);
}

bool trust_path(const char *path, const Strings *instructors, Error *error) {
    return descend(&(Walk){.instructors = instructors, .error = error}, "/", path);
}

bool trust_private_path(const char *path, Error *error) {
    return descend(&(Walk){.may_seal = true, .error = error}, "/", path);
}

// Links to folders are not followed inside, since they may go round in a circle. Hidden files are the
// business of version control and editors.
static bool examine_contents(const char *path, const Strings *instructors, Error *error) {
    DIR *folder = opendir(path);
    if (!folder) return true;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        AUTO_FREE char *inner = path_join(path, entry->d_name);
        struct stat status;
        if (*entry->d_name == '.' || lstat(inner, &status) != 0) continue;
        ok = descend(&(Walk){.instructors = instructors, .error = error}, path, entry->d_name) &&
             (!S_ISDIR(status.st_mode) || examine_contents(inner, instructors, error));
    }
    closedir(folder);
    return ok;
}

bool trust_tree(const char *path, const Strings *instructors, Error *error) {
    return trust_path(path, instructors, error) && examine_contents(path, instructors, error);
}

bool trust_owners_tree(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) return error_errno(error, "cannot read %s", path);
    AUTO_STRINGS Strings owner = {0};
    strings_adopt(&owner, account_name(status.st_uid));
    return trust_tree(path, &owner, error);
}
