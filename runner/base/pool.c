#include "base/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/task.h"

typedef struct {
    pid_t pid;
    int pipe; // -1 once it has ended
    int result;
    Text output;
} Job;

static bool start(const Pool *pool, size_t index, Job *job, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return error_errno(error, "cannot start a job");
    fflush(NULL);
    *job = (Job){.pid = fork(), .pipe = ends[0]};
    if (job->pid == 0) {
        task_catch_signals();
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        int result = pool->work(pool->context, index, &job->output);
        dprintf(ends[1], "%s", text_view(&job->output));
        _exit(result);
    }
    if (job->pid < 0) {
        error_errno(error, "cannot start a job");
        close(ends[0]);
    }
    close(ends[1]);
    return job->pid > 0;
}

static void reap(Job *job) {
    int status = 0;
    while (waitpid(job->pid, &status, 0) < 0 && errno == EINTR) {
    }
    job->result = WIFEXITED(status) ? WEXITSTATUS(status) : POOL_JOB_DIED;
}

// Returns how many ended, or -1 if cancelled.
static int await_output(Job *jobs, size_t count) {
    AUTO_FREE struct pollfd *watched = alloc_zeroed(count, sizeof *watched);
    size_t running = 0;
    for (size_t i = 0; i < count; i++)
        if (jobs[i].pipe >= 0) watched[running++] = (struct pollfd){.fd = jobs[i].pipe, .events = POLLIN};
    if (task_poll(watched, running, INFINITY) == POLL_CANCELLED) return -1;
    int ended = 0;
    for (size_t i = 0, slot = 0; i < count; i++) {
        if (jobs[i].pipe < 0 || !watched[slot++].revents) continue;
        process_drain(&jobs[i].pipe, &jobs[i].output, SIZE_MAX);
        if (jobs[i].pipe < 0) reap(&jobs[i]), ended++;
    }
    return ended;
}

static void abandon(Job *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (jobs[i].pipe >= 0) kill(jobs[i].pid, SIGTERM), close(jobs[i].pipe);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].pipe >= 0) reap(&jobs[i]);
        text_free(&jobs[i].output);
    }
}

bool pool_run(const Pool *pool, Error *error) {
    AUTO_FREE Job *jobs = alloc_zeroed(pool->job_count, sizeof *jobs);
    size_t started = 0, ended = 0, collected = 0;
    bool ok = true;
    while (ok && collected < pool->job_count) {
        while (ok && started < pool->job_count && started - ended < pool->width)
            if ((ok = start(pool, started, &jobs[started], error))) started++;
        int newly_ended = ok ? await_output(jobs + collected, started - collected) : 0;
        if (newly_ended < 0) ok = error_interrupted(error);
        ended += newly_ended;
        for (; ok && collected < started && jobs[collected].pipe < 0; collected++)
            pool->collect(pool->context, collected, jobs[collected].result,
                          text_view(&jobs[collected].output));
    }
    abandon(jobs, started);
    return ok;
}
