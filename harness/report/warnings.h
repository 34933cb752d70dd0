/* What went wrong in a run without deciding its outcome. */
#pragma once

#include "harness/run/journal.h"

/* An array of sentences. */
json_t *warnings_of(const Journal *journal);

/* "failed with status 5", from a step's or an attempt's `outcome` and `status`. Free it. */
char *outcome_in_words(const json_t *step);
