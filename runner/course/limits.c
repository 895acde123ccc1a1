#include "course/limits.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/task.h"

enum { INSTRUCTIONS_A_HOOK = 100000, TICKS_A_SECOND = 4 };

static _Thread_local Limits *volatile watched;

static void *allocate(void *context, void *block, size_t old_size, size_t new_size) {
    Limits *limits = context;
    size_t others = limits->bytes - (block ? old_size : 0);
    limits->quiet_ticks = 0;
    if (new_size == 0) {
        free(block);
        block = NULL;
    } else if (others + new_size > (size_t)LIMITS_MEMORY_MB << 20 || !(block = realloc(block, new_size))) {
        return NULL;
    }
    limits->bytes = others + new_size;
    return block;
}

lua_State *limits_new_state(Limits *limits) {
    return lua_newstate(allocate, limits);
}

static Stop reason_to_stop(const Limits *limits) {
    if (task_caught_signal()) return STOP_SIGNAL;
    if (limits->instructions >= 1000000LL * limits->allowance.million_instructions) return STOP_INSTRUCTIONS;
    return limits->ticks >= TICKS_A_SECOND * limits->allowance.seconds ? STOP_TIME : STOP_NONE;
}

// Once stopped, it fails at every instruction, so that no pcall can carry on.
static void on_hook(lua_State *thread, lua_Debug *where) {
    (void)where;
    Limits *limits = watched;
    limits->quiet_ticks = 0;
    limits->instructions += lua_gethookcount(thread);
    if (!limits->stop) limits->stop = reason_to_stop(limits);
    lua_sethook(thread, on_hook, LUA_MASKCOUNT, limits->stop ? 1 : INSTRUCTIONS_A_HOOK);
    if (!limits->stop) return;
    lua_pushnil(thread);
    lua_error(thread);
}

// No hook runs inside a pattern match, string.rep or table.move, and each can go on for years. Seconds
// without an instruction, a call or an allocation mean that Lua is in such a loop, where it holds no lock
// and may be left by an error.
static void on_tick(int signal_number) {
    (void)signal_number;
    Limits *limits = watched;
    if (!limits) return;
    limits->ticks++;
    lua_sethook(limits->thread, on_hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
    if (++limits->quiet_ticks <= TICKS_A_SECOND * limits->allowance.call_seconds) return;
    limits->quiet_ticks = 0;
    limits->stop = STOP_LONG_CALL;
    lua_error(limits->thread);
}

static bool start_ticking(timer_t *timer) {
    // The handler may never return, so the signal must not be blocked while it runs.
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM, ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) != 0) return false;
    const struct timespec tick = {.tv_nsec = 1000000000 / TICKS_A_SECOND};
    timer_settime(*timer, 0, &(struct itimerspec){tick, tick}, NULL);
    return true;
}

// Called from C, the function cannot yield. Lua then limits how deeply pcalls nest, and so how long they take
// to unwind.
static int call_plainly(lua_State *thread) {
    lua_call(thread, 1, 1);
    return 1;
}

bool limits_resume(lua_State *thread, Allowance allowance) {
    Limits *limits;
    lua_getallocf(thread, (void **)&limits);
    *limits = (Limits){.bytes = limits->bytes, .thread = thread, .allowance = allowance};
    lua_sethook(thread, on_hook, LUA_MASKCOUNT, INSTRUCTIONS_A_HOOK);
    lua_pushcfunction(thread, call_plainly);
    lua_insert(thread, 1);
    watched = limits;
    timer_t timer;
    bool ticking = start_ticking(&timer);
    int result_count;
    int status = lua_resume(thread, NULL, 2, &result_count);
    watched = NULL;
    if (ticking) timer_delete(timer);
    return status == LUA_OK && !limits->stop;
}
