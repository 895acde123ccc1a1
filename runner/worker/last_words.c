#include "worker/last_words.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/process.h"
#include "worker/wire.h"

enum { MOST_FRAMES = 128, SIGNAL_STACK_BYTES = 1 << 20, PATIENCE_SECONDS = 3 };

// Handlers take no context, so this is the worker's one piece of global state.
static struct {
    const Cudart *runtime;
    char *object_path;
    pid_t worker;
    json_t *added;
} watched;

json_t *last_words_describe_stack(void *const *frames, int count) {
    json_t *offsets = json_array();
    for (int i = 0; i < count && watched.object_path; i++) {
        Dl_info place;
        // One byte back from a return address is still inside the call.
        if (dladdr(frames[i], &place) && strcmp(place.dli_fname, watched.object_path) == 0)
            json_array_append_new(offsets, json_integer((char *)frames[i] - 1 - (char *)place.dli_fbase));
    }
    return offsets;
}

static const void *program_counter(const ucontext_t *context) {
#ifdef __aarch64__
    return (const void *)context->uc_mcontext.pc;
#else
    return (const void *)context->uc_mcontext.gregs[REG_RIP];
#endif
}

// Little of this is safe inside a signal handler, but the process is ending anyway; the alarm sees to it.
static void speak(const char *ended, int number, const void *address, const ucontext_t *context) {
    if (getpid() != watched.worker) return; // a child that the learner's code forked
    if (number) alarm(PATIENCE_SECONDS);
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    // The interrupted instruction is on the stack as itself, where every other frame is a return address.
    for (int i = 0; i < count; i++)
        if (context && frames[i] == program_counter(context)) frames[i] = (char *)frames[i] + 1;
    json_t *words =
        json_pack("{sssisIso}", "ended", ended, "signal", number, "address", (json_int_t)(intptr_t)address,
                  "stack", last_words_describe_stack(frames, count));
    if (watched.runtime->sim && number != SIGXCPU)
        json_object_set_new(words, "observation", watched.runtime->sim->end());
    json_object_update(words, watched.added);
    fflush(NULL);
    wire_send(PROCESS_CHANNEL_FD, words, NULL, 0);
}

static void on_signal(int number, siginfo_t *cause, void *context) {
    const SimControl *sim = watched.runtime->sim;
    if (sim && (number == SIGSEGV || number == SIGBUS) && sim->host_fault(cause->si_addr, context)) return;
    speak("signal", number, cause->si_addr, context);
    signal(number, SIG_DFL);
    raise(number);
}

static void on_exit_call(int status, void *unused) {
    (void)unused;
    speak("exit", 0, NULL, NULL);
    _exit(status);
}

void last_words_give_up(void) {
    speak("unsupported", 0, NULL, NULL);
    _exit(EXIT_FAILURE);
}

void last_words_install(const Cudart *runtime) {
    static const int FATAL[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGXCPU};
    watched.runtime = runtime;
    watched.worker = getpid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    backtrace(&(void *){NULL}, 1); // its first call loads a library, which a handler must not
    sigaltstack(&(stack_t){.ss_sp = alloc_zeroed(SIGNAL_STACK_BYTES, 1), .ss_size = SIGNAL_STACK_BYTES},
                NULL);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(FATAL); i++) sigaction(FATAL[i], &action, NULL);
    on_exit(on_exit_call, NULL);
}

void last_words_watch(const char *object_path) {
    free(watched.object_path);
    watched.object_path = alloc_string(object_path);
}

void last_words_add(json_t *fields) {
    watched.added = json_incref(fields);
}
