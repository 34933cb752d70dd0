/* Where a take's recording is divided, and which parts lose their samples, from the journal. */
#pragma once

#include "harness/run/journal.h"

typedef struct {
    int64_t offset; /* ends a segment */
    bool cut;
    bool ends_attempt;
} Mark;

/*
 * An array of Mark. Failed attempts are cut. So is a gap between attempts during which we were
 * away, since it may have lasted for hours and hold anything.
 */
GArray *marks_of_take(const Journal *journal);

/* Whether the link dropped, or this process began, after the take's last mark. */
bool marks_were_left_alone(const Journal *journal);
