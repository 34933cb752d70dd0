/* From the name on a row of perf's output to what the row counts. */
#pragma once

#include "profilers/bandwidth/tables.h"

typedef struct {
    BwQuantity quantity;
    double bytes;   /* for one count; negative for an event that is subtracted */
    double limit;   /* the MiB/s beyond which the row is false */
    int rank;       /* rows of one rank add up; of two views of the same traffic, the lower wins */
    bool of_task;   /* counted by a core, not by a memory controller */
    bool needs_cpu; /* the encoding means different things on different CPUs */
    const char *title; /* for messages; borrowed */
} BwMeaning;

typedef struct BwNames BwNames;

/* Both are borrowed. Without `tables` it knows only what is defined; `cpu` may be NULL. */
BwNames *bw_names_new(const BwTables *tables, const char *cpu);

void bw_names_define(BwNames *names, const char *label, const BwMeaning *meaning);

/* NULL for an event that is not about bandwidth. */
const BwMeaning *bw_names_find(BwNames *names, const char *label);

void bw_names_free(BwNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwNames, bw_names_free)
