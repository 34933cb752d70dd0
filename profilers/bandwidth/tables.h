/* The event tables in conf/bandwidth, and a user's own. docs/bandwidth.md describes their keys. */
#pragma once

#include "profilers/bandwidth/quantity.h"

typedef struct {
    BwQuantity quantity;
    char *terms;  /* what stands between perf's slashes: an encoding, or a kernel alias */
    double bytes; /* for one count; negative for an event that is subtracted */
} BwEvent;

/* The events of one kind of PMU. */
typedef struct {
    GRegex *pmu;
    GArray *events;
    char *note;
    double limit; /* the MiB/s that one PMU on one socket cannot exceed */
} BwView;

typedef struct {
    char *name, *source;
    GRegex *cpus;
    GPtrArray *controllers; /* views of the same traffic, the best first */
    GPtrArray *tasks;       /* a view for each kind of core */
} BwPlatform;

/* What an event's name in saved output stands for. */
typedef struct {
    GRegex *match, *minus;
    BwQuantity quantity;
    double bytes, limit;
    bool of_task;
} BwSpelling;

typedef struct {
    GPtrArray *platforms, *spellings; /* the first match wins */
} BwTables;

/* `own_file` may be NULL. */
BwTables *bw_tables_load(const char *own_file, GError **error);

void bw_tables_free(BwTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwTables, bw_tables_free)

bool bw_event_is_alias(const BwEvent *event);
bool bw_matches(const GRegex *pattern, const char *text);

/* A CPU's id as the tables spell it. The caller frees it. */
char *bw_cpu_parse(const char *text, GError **error);
