/* Chrome's trace event JSON, which Perfetto opens. It is written as spans come, so it has them all.
 */
#pragma once

#include "profilers/logs/chart.h"

typedef struct Trace Trace;

/* Becomes the chart's watcher. */
Trace *trace_new(const char *path, Chart *chart, GError **error);

/* Adds the events and the rows' names, and commits the file. */
bool trace_finish(Trace *trace, GError **error);

void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)
