/* What launchers and system logs put in front of a program's lines. */
#pragma once

#include "profilers/logs/slice.h"

typedef struct {
    size_t source_size;
    int64_t pid;      /* if the launcher names the process itself; else -1 */
    char source[128]; /* who wrote the line: "rank 3", "left-1", "rig1 demo[400]" */
} Prefix;

/* Returns what follows all the prefixes at the start of a line. */
Slice prefix_take(Slice line, Prefix *prefix);

void prefix_clear(Prefix *prefix);

/* Adds to the source, after a space and as far as there is room. An empty `name` adds nothing. */
void prefix_add_source(Prefix *prefix, const char *title, Slice name);

static inline Slice prefix_source(const Prefix *prefix)
{
    return (Slice){prefix->source, prefix->source + prefix->source_size};
}
