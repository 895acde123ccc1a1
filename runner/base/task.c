#include "base/task.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

// Each descriptor here is an eventfd that is never read: once raised it stays raised.
struct Task {
    pthread_t thread;
    void (*work)(void *);
    void *argument;
    int cancelled, finished;
};

static volatile sig_atomic_t caught_signal;
static int signalled = -1;
static _Thread_local int thread_cancelled = -1, rival_finished = -1;

int task_usable_cores(void) {
    cpu_set_t cores; // too small only on a machine of over a thousand
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void note_signal(int number) {
    caught_signal = number;
    eventfd_write(signalled, 1); // NOLINT(bugprone-signal-handler): a plain write()
}

void task_catch_signals(void) {
    if (signalled >= 0) close(signalled);
    signalled = eventfd(0, EFD_CLOEXEC);
    static const int STOPPING[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(STOPPING); i++) {
        struct sigaction action = {.sa_handler = note_signal}, inherited;
        sigaction(STOPPING[i], NULL, &inherited);
        bool under_nohup = STOPPING[i] == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!under_nohup) sigaction(STOPPING[i], &action, NULL);
    }
    // Both then surface as errors from write().
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int task_caught_signal(void) {
    return caught_signal;
}

PollResult task_poll(struct pollfd *watched, size_t count, double deadline) {
    const int cancellers[] = {signalled, thread_cancelled, rival_finished};
    size_t total = count + COUNT_OF(cancellers);
    AUTO_FREE struct pollfd *all = alloc_zeroed(total, sizeof *all);
    for (size_t i = 0; i < total; i++)
        all[i] = i < count ? watched[i] : (struct pollfd){.fd = cancellers[i - count], .events = POLLIN};
    for (;;) {
        double left = deadline - clock_seconds();
        int ready = poll(all, total, left <= 0 ? 0 : left > 60 ? 60000 : (int)(left * 1000) + 1);
        for (size_t i = 0; i < count; i++) watched[i].revents = all[i].revents;
        for (size_t i = count; i < total; i++)
            if (all[i].revents) return POLL_CANCELLED;
        if (left <= 0) return POLL_DEADLINE;
        if (ready > 0) return POLL_READY;
    }
}

static void *run_task(void *pointer) {
    Task *task = pointer;
    thread_cancelled = task->cancelled;
    task->work(task->argument);
    eventfd_write(task->finished, 1);
    return NULL;
}

Task *task_start(void (*work)(void *), void *argument) {
    Task *task = alloc_zeroed(1, sizeof *task);
    task->work = work;
    task->argument = argument;
    task->cancelled = eventfd(0, EFD_CLOEXEC);
    task->finished = eventfd(0, EFD_CLOEXEC);
    if (pthread_create(&task->thread, NULL, run_task, task) != 0) abort();
    return task;
}

void task_cancel(Task *task) {
    if (task) eventfd_write(task->cancelled, 1);
}

bool task_await(const Task *task, double deadline) {
    return task_poll(&(struct pollfd){.fd = task->finished, .events = POLLIN}, 1, deadline) == POLL_READY;
}

void task_join(Task *task) {
    if (!task) return;
    pthread_join(task->thread, NULL);
    close(task->cancelled);
    close(task->finished);
    free(task);
}

void task_race(Task *rival) {
    rival_finished = rival ? rival->finished : -1;
}
