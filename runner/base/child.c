#include "base/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/task.h"

// A message is a line, and an empty line is the last.
static FILE *to_parent;

static _Noreturn void serve(int pipe, void (*work)(void *), void *argument, const sigset_t *usual) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) dup2(nowhere, fd);
    signal(SIGTSTP, SIG_DFL);
    task_catch_signals();
    sigprocmask(SIG_SETMASK, usual, NULL);
    to_parent = fdopen(pipe, "w");
    work(argument);
    child_send(NULL);
    process_kill_strays();
    _exit(0);
}

bool child_start(Child *child, void (*work)(void *), void *argument, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return error_errno(error, "cannot start a process");
    fflush(NULL);
    // Until the child has a canceller of its own, a signal to it would cancel the parent.
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        serve(ends[1], work, argument, &usual);
    }
    if (pid < 0) {
        error_errno(error, "cannot start a process");
        close(ends[0]);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    close(ends[1]);
    *child = pid > 0 ? (Child){pid, ends[0], {0}} : (Child){0};
    return pid > 0;
}

void child_send(json_t *message) {
    if (!task_caught_signal()) {
        if (message) json_dumpf(message, to_parent, JSON_COMPACT);
        fputc('\n', to_parent);
        fflush(to_parent);
    }
    json_decref(message);
}

static void forget(Child *child) {
    if (child->pipe >= 0) close(child->pipe);
    text_free(&child->received);
    *child = (Child){0};
}

ChildState child_receive(Child *child, json_t *messages) {
    Text *received = &child->received;
    size_t searched = received->length, used = 0;
    process_drain(&child->pipe, received, SIZE_MAX);
    ChildState state = child->pipe < 0 ? CHILD_DIED : CHILD_RUNNING;
    for (const char *end; (end = strchr(text_view(received) + searched, '\n')); used = searched) {
        searched = end + 1 - received->data;
        if (searched == used + 1) state = CHILD_FINISHED;
        json_array_append_new(messages, json_loadb(received->data + used, searched - used, 0, NULL));
    }
    if (used) {
        Text rest = {0};
        text_add(&rest, received->data + used);
        text_free(received);
        *received = rest;
    }
    if (state != CHILD_RUNNING) forget(child);
    return state;
}

void child_cancel(Child *child) {
    if (!child->pid) return;
    kill(child->pid, SIGTERM);
    forget(child);
}

void child_reap(double seconds) {
    double deadline = clock_seconds() + seconds;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended) continue;
        if (clock_seconds() >= deadline) return;
        usleep(2000); // not task_poll, which the signal that ends the parent has cancelled
    }
}
