/* Gathers Python tracebacks from the lines between a log's records. */
#pragma once

#include "profilers/logs/chart.h"

/* Starts zeroed. */
typedef struct {
    GString *text; /* NULL outside a traceback */
    Event event;
    bool has_exception; /* the stack is over */
    bool is_complete;   /* a blank line followed, so only a chained traceback belongs */
} Traceback;

bool traceback_starts(Slice text);

/* `place` has the row, time and line. Follow it with the first line. */
void traceback_begin(Traceback *traceback, Event place);

/* False for a line that does not belong, and outside a traceback. */
bool traceback_take(Traceback *traceback, Slice line);

/* Adds what was gathered, if anything, to the chart's events. */
void traceback_end(Traceback *traceback, Chart *chart);
