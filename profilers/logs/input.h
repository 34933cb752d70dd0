/* Where a log comes from. */
#pragma once

#include "profilers/logs/lines.h"
#include "remote/device/device.h"

typedef struct {
    const char *path; /* "-" is standard input */
    Device *device;   /* connected; NULL for a file on the host */
} LogInput;

/* Hands over every line, after decompressing the log and turning UTF-16 into UTF-8. */
bool log_input_read(const LogInput *input, LineHandler handler, void *data, const Context *ctx,
                    GError **error);

/* Moves `*cause` to `error`, with the log's name if the log is at fault. Returns false. */
bool log_input_fail(const LogInput *input, GError **cause, GError **error);

/* For messages. */
const char *log_input_label(const LogInput *input);

/* What outputs are named after: the file's name without a compression suffix. Free it. */
char *log_input_name(const LogInput *input);

/* Where outputs go by default: beside a file on the host, or else here. Free it. */
char *log_input_folder(const LogInput *input);

/* The process id in a name from AMD_LOG_LEVEL_FILE, such as hip.log_5150; else -1. */
int64_t log_input_pid(const LogInput *input);
