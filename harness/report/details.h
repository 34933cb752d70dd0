/* What junit.xml and report.html tell of a device beyond its entry in summary.json. */
#pragma once

#include "harness/run/journal.h"

/*
 *   records   the journal's, of every take, with only what a timeline needs
 *   running   the attempt that has no outcome, or null
 *   logs      by its path, for each log with content: its end, or null if the command passed
 *   files     the names of the files in `folder`
 *   results   each collector's `name` and whole `result`
 */
json_t *details_of(const Journal *journal, const char *folder);

/* The names in a folder that pass `test`, in the order that people expect: dut2 before dut10. */
GPtrArray *folder_list(const char *folder, GFileTest test);
