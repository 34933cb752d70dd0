/* The one directory of a run, with a folder for each device. */
#pragma once

#include "harness/fleet/fleet.h"

/*
 * Creates `named`, or if that is NULL a fresh folder in dutprof-runs, and writes its run.json, in
 * which the devices of earlier goes stay expected. Returns the path, which the caller frees.
 */
char *run_directory_prepare(const char *named, const char *plan_name, const Fleet *fleet,
                            GError **error);

/* The caller frees it. */
char *run_directory_folder(const char *run_dir, const char *device);

/* Leaves the reports the reason why a device could not begin, unless it began in an earlier go. */
void run_directory_note_refusal(const char *run_dir, const char *plan_name, const char *device,
                                const GError *cause);
