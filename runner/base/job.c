#include "base/job.h"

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
    job_send(NULL);
    process_kill_strays();
    _exit(0);
}

bool job_start(Job *job, void (*work)(void *), void *argument, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return error_errno(error, "cannot start a job");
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
        error_errno(error, "cannot start a job");
        close(ends[0]);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    close(ends[1]);
    *job = pid > 0 ? (Job){pid, ends[0], {0}} : (Job){0};
    return pid > 0;
}

void job_send(json_t *message) {
    if (!task_caught_signal()) {
        if (message) json_dumpf(message, to_parent, JSON_COMPACT);
        fputc('\n', to_parent);
        fflush(to_parent);
    }
    json_decref(message);
}

static void forget(Job *job) {
    if (job->pipe >= 0) close(job->pipe);
    text_free(&job->received);
    *job = (Job){0};
}

JobState job_receive(Job *job, json_t *messages) {
    Text *received = &job->received;
    size_t searched = received->length, used = 0;
    process_drain(&job->pipe, received, SIZE_MAX);
    JobState state = job->pipe < 0 ? JOB_DIED : JOB_RUNNING;
    for (const char *end; (end = strchr(text_view(received) + searched, '\n')); used = searched) {
        searched = end + 1 - received->data;
        if (searched == used + 1) state = JOB_FINISHED;
        json_array_append_new(messages, json_loadb(received->data + used, searched - used, 0, NULL));
    }
    if (used) {
        Text rest = {0};
        text_add(&rest, received->data + used);
        text_free(received);
        *received = rest;
    }
    if (state != JOB_RUNNING) forget(job);
    return state;
}

void job_cancel(Job *job) {
    if (!job->pid) return;
    kill(job->pid, SIGTERM);
    forget(job);
}

void job_reap(double seconds) {
    double deadline = clock_seconds() + seconds;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended) continue;
        if (clock_seconds() >= deadline) return;
        usleep(2000); // not task_poll, which the signal that ends the parent has cancelled
    }
}
