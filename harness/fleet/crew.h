/* Runs a worker for each device of a fleet, and passes on what they say. */
#pragma once

#include "harness/fleet/fleet.h"
#include "harness/fleet/worker.h"

typedef enum { TASK_QUEUED, TASK_RUNNING, TASK_ENDED } TaskState;

/* The work on one device. */
typedef struct {
    const Member *member;
    TaskState state;
    int exit_code;
    char *failure;               /* the error's message, or NULL */
    GString *text[LINE_ERR + 1]; /* not passed on yet: a line's start, or all that is captured */

    char *step, *detail, *status; /* the latest of each, for the terminal */
    double started, ended;
    pid_t pid;
    int lines[LINE_COUNT];
    bool is_waiting;
} Task;

typedef struct {
    Work work;
    void *data;
    bool captures_output; /* standard output stays in the Task */
    int lost_status;      /* the exit code of a worker that died or never started, if not 0 */
} Assignment;

/* Returns a Task for each member, all ended. Cancelling `ctx` cancels the workers. */
GArray *crew_run(const Fleet *fleet, const Assignment *assignment, const Context *ctx);
