#include "course/script.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

#include "base/fields.h"
#include "base/file.h"
#include "base/task.h"
#include "course/convert.h"
#include "course/native.h"

static const char ENGINE[] = "engine";
enum { MEMORY_LIMIT_MB = 512, INSTRUCTIONS_A_TICK = 100000 };
// Reading a lesson only builds a table; a reference may do real work.
enum { LOADING_TICKS = 200, WORKING_TICKS = 5000 };

struct Script {
    lua_State *lua;
    size_t bytes;
    int ticks_left, ticks_allowed;
};

typedef struct {
    const char *function;
    json_t *request, *reply;
    const Array *array;
} Call;

static void *limited_allocator(void *context, void *block, size_t old_size, size_t new_size) {
    Script *script = context;
    size_t others = script->bytes - (block ? old_size : 0);
    if (new_size == 0) {
        free(block);
        block = NULL;
    } else if (others + new_size > (size_t)MEMORY_LIMIT_MB << 20 || !(block = realloc(block, new_size))) {
        return NULL;
    }
    script->bytes = others + new_size;
    return block;
}

static void count_instructions(lua_State *lua, lua_Debug *where) {
    Script *script;
    lua_getallocf(lua, (void **)&script);
    if (--script->ticks_left > 0 && !task_caught_signal()) return;
    // From now on fail at every instruction of the lesson's, so that no pcall can carry on.
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, 1);
    script->ticks_left = 0;
    lua_getinfo(lua, "Sl", where);
    if (strcmp(where->short_src, "engine.lua") == 0) return;
    lua_pushfstring(lua, "%s:%d: stopped after %d million Lua instructions. Is this loop endless?",
                    where->short_src, where->currentline,
                    script->ticks_allowed / (1000000 / INSTRUCTIONS_A_TICK));
    lua_error(lua);
}

static bool run_protected(Script *script, lua_CFunction body, Call *call, int ticks, Error *error) {
    lua_State *lua = script->lua;
    script->ticks_left = script->ticks_allowed = ticks;
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, INSTRUCTIONS_A_TICK);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, call);
    if (lua_pcall(lua, 1, 0, 0) == LUA_OK) return true;
    const char *message =
        lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "an error with no message";
    const char *path = field_string(call->request, "path");
    if (task_caught_signal())
        error_interrupted(error);
    else if (strcmp(message, "not enough memory") == 0)
        error_set(error, "%s: the lesson used more than %d MB", path ? path : "Lua", MEMORY_LIMIT_MB);
    else if (!path || strstr(message, path))
        error_set(error, "%s", message);
    else if (string_starts_with(message, path_name(path)))
        error_set(error, "%s%s", path, message + strlen(path_name(path)));
    else
        error_set(error, "%s: %s", path, message);
    lua_pop(lua, 1);
    return false;
}

static int boot(lua_State *lua) {
    static const luaL_Reg LIBRARIES[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table}};
    const char *folder = field_string(((const Call *)lua_touserdata(lua, 1))->request, "folder");
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++)
        luaL_requiref(lua, LIBRARIES[i].name, LIBRARIES[i].func, 1);
    native_push_file(lua, lua_pushfstring(lua, "%s/cudalab/boot.lua", folder));
    native_push_table(lua);
    lua_pushstring(lua, folder);
    lua_call(lua, 2, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, ENGINE);
    return 0;
}

Script *script_new(const char *library_folder, Error *error) {
    Script *script = alloc_zeroed(1, sizeof *script);
    script->lua = lua_newstate(limited_allocator, script);
    json_auto_t *request = json_pack("{so}", "folder", json_string_nocheck(library_folder));
    if (run_protected(script, boot, &(Call){.request = request}, LOADING_TICKS, error)) return script;
    script_free(script);
    return NULL;
}

void script_free(Script *script) {
    if (script) lua_close(script->lua);
    free(script);
}

static int call_engine(lua_State *lua) {
    Call *call = lua_touserdata(lua, 1);
    lua_getfield(lua, LUA_REGISTRYINDEX, ENGINE);
    lua_getfield(lua, -1, call->function);
    convert_push_json(lua, call->request);
    lua_call(lua, 1, 1);
    call->reply = convert_to_json(lua, -1);
    return 0;
}

json_t *script_call(Script *script, const char *function, json_t *request, Error *error) {
    bool loading =
        !json_object_get(request, "case") && !json_object_get(request, "input"); // no data is involved
    Call call = {.function = function, .request = request};
    run_protected(script, call_engine, &call, loading ? LOADING_TICKS : WORKING_TICKS, error);
    json_decref(request);
    return call.reply;
}

Array script_array(Script *script, const json_t *handle) {
    const Array *array = handle ? convert_held_array(script->lua, handle) : NULL;
    return array ? *array : (Array){0};
}

static int copy_array(lua_State *lua) {
    Call *call = lua_touserdata(lua, 1);
    Array *copy = native_push_array(lua, call->array->element, (lua_Integer)call->array->count);
    if (copy->count) memcpy(copy->data, call->array->data, array_bytes(copy));
    call->reply = convert_hold_array(lua, -1);
    return 0;
}

json_t *script_lend_array(Script *script, const Array *array) {
    Call call = {.array = array};
    Error too_large = {0};
    run_protected(script, copy_array, &call, LOADING_TICKS, &too_large);
    error_clear(&too_large);
    return call.reply ? call.reply : json_null();
}

void script_release_arrays(Script *script) {
    convert_release_arrays(script->lua);
}
