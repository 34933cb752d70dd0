/* Chooses the events for a machine from the tables. */
#pragma once

#include "profilers/bandwidth/probe.h"
#include "profilers/bandwidth/report.h"

/* The argument of one perf's -e. */
typedef struct {
    GString *text;
    int count;
} BwEventList;

typedef struct {
    BwEventList system, tasks;
    bool is_hybrid; /* a thread's events are on several kinds of core */
    BwNames *names; /* of the events in both lists */
    GStringChunk *titles;
} BwCounters;

/* Describes the choice in the report. ERROR_ENVIRONMENT if there is nothing to count with. */
BwCounters *bw_counters_choose(const BwMachine *machine, const BwSettings *settings,
                               bool with_tasks, BwReport *report, GError **error);

void bw_counters_free(BwCounters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwCounters, bw_counters_free)
