/* A log as parsed lines. One thread reads them, another handles them, and either parses. */
#pragma once

#include "profilers/logs/amd.h"
#include "profilers/logs/input.h"
#include "profilers/logs/pattern.h"

/* `record` is NULL for the later pieces of a long line. Both are valid during the call only. */
typedef bool (*RecordHandler)(void *data, const Line *line, const Record *record, GError **error);

/*
 * Hands over every line in order, perhaps on another thread, and none after it has returned.
 * Without a `pattern` the lines are read as AMD's.
 */
bool records_read(const LogInput *input, Pattern *pattern, RecordHandler handler, void *data,
                  const Context *ctx, GError **error);
