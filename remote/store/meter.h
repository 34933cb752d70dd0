/* The progress of a transfer to which several threads may add. */
#pragma once

#include "remote/core/progress.h"
#include "remote/core/units.h"

#include <stdatomic.h>

typedef struct {
    Progress progress;
    _Atomic int64_t done;
} Meter;

/* Takes bytes back if they are negative. Does nothing for NULL, or for a small transfer. */
static inline void meter_add(Meter *meter, int64_t bytes)
{
    int64_t done = meter ? atomic_fetch_add(&meter->done, bytes) + bytes : 0;
    if (done > 64 * KIB)
        progress_update(&meter->progress, done);
}
