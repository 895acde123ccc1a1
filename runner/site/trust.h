// Whether a file is safe to load: whether anyone but its rightful keepers could have changed it.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The keepers are root, this account, the owner of the running program, the account that
// $CUDALAB_INSTRUCTOR names, and `instructors` (which may be NULL). Every folder and link on the way to
// `path`, which is absolute and exists, is examined too. The error names the weak place and the remedy.
bool trust_path(const char *path, const Strings *instructors, Error *error);
// For what is not meant to be shared: inside a folder that only its owner can enter, modes do not matter.
bool trust_private_path(const char *path, Error *error);
// The same as trust_path, for a folder and all that is in it.
bool trust_tree(const char *path, const Strings *instructors, Error *error);
// The same, with the folder's owner as the instructor.
bool trust_owners_tree(const char *path, Error *error);
