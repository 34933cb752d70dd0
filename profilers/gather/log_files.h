/* Logs from one device, unpacked and masked, in a folder with a manifest. */
#pragma once

#include "profilers/collector.h"

typedef struct {
    char *output;
    GStrv paths;
    GStrv unit;
    char *since;
    bool rotated;
    GStrv filter;
    bool unmasked;
    double item_timeout;
    int64_t item_size;
    const Node *split, *timeline;
} LogFilesSettings;

extern const Option LOG_FILES_OPTIONS[];

/* Finds what is wrong with the settings without a device; ERROR_USAGE. */
bool log_files_check(const LogFilesSettings *settings, GError **error);

/* Notes where the logs end now, in the object `state`. */
bool log_files_mark(const LogFilesSettings *settings, Device *device, json_t *state,
                    const Context *ctx, GError **error);

/*
 * Creates `folder`. With a `state` from log_files_mark(), it takes only what came after that.
 * `*result` is the manifest with `directory` and `summary`; it is set even if the device was lost.
 */
bool log_files_collect(const LogFilesSettings *settings, Device *device, const json_t *state,
                       const char *folder, json_t **result, const Context *ctx, GError **error);

extern const Collector LOGS_COLLECTOR;
