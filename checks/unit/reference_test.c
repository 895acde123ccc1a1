// Runs reference_test.lua beside the lessons' library, outside the sandbox.
#include <lauxlib.h>
#include <lualib.h>

#include "base/file.h"
#include "course/native.h"
#include "unit/suites.h"

START_TEST(the_manual_and_the_annotations_cover_the_library) {
    AUTO_FREE char *root = path_beside_program("share");
    AUTO_FREE char *test = path_join(root, "checks/unit/reference_test.lua");
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    ck_assert_msg(luaL_loadfile(lua, test) == LUA_OK, "%s", lua_tostring(lua, -1));
    native_push_table(lua);
    lua_pushstring(lua, root);
    ck_assert_msg(lua_pcall(lua, 2, 0, 0) == LUA_OK, "%s", lua_tostring(lua, -1));
    lua_close(lua);
}
END_TEST

SUITE(reference) {
    tcase_add_test(tests, the_manual_and_the_annotations_cover_the_library);
}
