/* What one perf counted between two of its timestamps. */
#pragma once

#include "profilers/bandwidth/names.h"
#include "profilers/bandwidth/rows.h"

typedef struct {
    double amount; /* MiB, or stores */
    int rank;      /* as in BwMeaning */
    int rows;
} BwTally;

typedef struct {
    int tid;
    char *name;
    BwTally tallies[BW_QUANTITIES];
} BwCounts;

typedef struct {
    double start, end;
    bool is_stamped; /* by -I; else its length is the elapsed time */
    BwCounts system;
    GHashTable *tasks;                /* BwCounts by tid */
    bool counts_tasks[BW_QUANTITIES]; /* where true, a task with no row counted zero */
    bool suspect;                     /* some figure is false, so the summary leaves it out */
} BwFrame;

BwFrame *bw_frame_new(void);

/* The MiB, or stores, that a row stands for; NAN if its unit is no amount of memory. */
double bw_row_amount(const BwRow *row, const BwMeaning *meaning);

/* Adds to the row's task, or else to the system. */
void bw_frame_add(BwFrame *frame, const BwRow *row, const BwMeaning *meaning, double amount);

/* For each second of the frame. The total is read plus write where both were counted. */
BwRates bw_frame_system_rates(const BwFrame *frame);

void bw_frame_free(BwFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwFrame, bw_frame_free)
