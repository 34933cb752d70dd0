/* The Burrows-Wheeler transform: the last column of a block's sorted rotations. */
#pragma once

#include "remote/stream/bzip2/arena.h"

typedef struct {
    uint32_t symbol, length;
} Run;

/* Neighbouring runs differ in their symbols. */
typedef struct {
    Run *runs;
    uint32_t count;
} Column;

/* Each step reads what the one before left in one scratch arena, and writes to the other. */
typedef struct {
    Arena lasting, scratch[2];
} Workspace;

/* `bytes` has room for as many again, and ARENA_SLACK. The result is in `scratch[0]`. */
Column transform(uint8_t *bytes, uint32_t length, Workspace *workspace);
