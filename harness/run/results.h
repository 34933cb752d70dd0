/* What the current take came to, from the journal alone: for the manifest and the reports. */
#pragma once

#include "harness/run/journal.h"

/* Each has `benchmark`, `attempt`, `outcome`, `status`, `started_at`, `seconds`, `samples`, `cut`.
 */
json_t *results_attempts(const Journal *journal);

/*
 * The keys of a manifest that tell of the run: `plan`, `version`, `device`, `perf`, `target`,
 * `benchmarks`, `attempts`, `recording`, `profile` and `gates`. What is not known yet is null.
 */
json_t *results_describe(const Journal *journal);

/* Of the whole recording before any cut, with its build ids once it has them. */
int64_t results_finished_size(const Journal *journal);
