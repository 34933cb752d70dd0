/* What one device's run came to, from its folder alone. */
#pragma once

#include "harness/run/journal.h"

/* An entry of summary.json's `devices`, without `folder`. */
json_t *summary_of_journal(const Journal *journal);

/* The entry of a device that has no journal to tell of it, and `why` as its error. */
json_t *summary_of_absentee(const char *name, const char *plan, const char *why);

/* Fails for a journal that is missing, empty or damaged. */
Journal *summary_read_journal(const char *folder, GError **error);
