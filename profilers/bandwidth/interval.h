/* The arithmetic: from frames to the figures of one interval. */
#pragma once

#include "profilers/bandwidth/frame.h"
#include "profilers/bandwidth/settings.h"

typedef struct {
    int tid, pid; /* a process has no tid; pid is 0 where it is not known */
    char *name;
    BwRates rates, shares; /* writes are estimates */
} BwTask;

typedef struct {
    double time, seconds; /* its end, and its length */
    bool suspect;
    BwRates system;
    bool has_tasks;       /* whether they were counted; even so, none need be listed */
    GPtrArray *tasks;     /* the heaviest reader first */
    GPtrArray *processes; /* the sums of each --pid's threads */
    BwRates unattributed; /* the system's, less the listed tasks' */
} BwInterval;

/* A frame of task counts, and the part of the interval for which it speaks. */
typedef struct {
    const BwFrame *frame;
    double weight;
} BwPart;

/* Which figures and tasks are wanted. Everything is borrowed. */
typedef struct {
    const BwSettings *settings;
    const GArray *pids;  /* empty for every task */
    GHashTable *owners;  /* pid by tid; may be NULL */
    GHashTable *endings; /* by pid, the time (double *) by which it had exited; may be NULL */
} BwChoice;

BwInterval *bw_interval_new(const BwFrame *system, const BwPart *parts, size_t part_count,
                            const BwChoice *choice);

void bw_interval_free(BwInterval *interval);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwInterval, bw_interval_free)

/* The task under `key` in a table that bw_task_free() cleans up; made if new, with no figures. */
BwTask *bw_task_find(GHashTable *tasks, int key, const BwTask *like);

/* Adds the known rates, times `weight`. */
void bw_task_add(BwTask *task, const BwRates *rates, double weight);

void bw_task_set_shares(BwTask *task, const BwRates *system);

/* What the tasks leave of the system's figures, which is never less than zero. */
BwRates bw_tasks_remainder(const GPtrArray *tasks, const BwRates *system);

/* One entry for each process that the tasks are known to belong to. */
GPtrArray *bw_tasks_sum_processes(const GPtrArray *tasks, const BwRates *system);

/* Moves the table's tasks to a list, the heaviest reader first. */
GPtrArray *bw_tasks_take_sorted(GHashTable *tasks);

void bw_task_free(void *task);
