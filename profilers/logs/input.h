/* Where a log comes from. */
#pragma once

#include "remote/device/device.h"

typedef struct {
    const char *path; /* "-" is standard input */
    Device *device;   /* connected; NULL for a file on the host */
} LogInput;

/* Decompresses the log, turns UTF-16 into UTF-8, writes it to `reader` and finishes that. */
bool log_input_read(const LogInput *input, Sink *reader, const Context *ctx, GError **error);

/* What outputs are named after: the file's name without a compression suffix. Free it. */
char *log_input_name(const LogInput *input);

/* Where outputs go by default: beside a file on the host, or else here. Free it. */
char *log_input_folder(const LogInput *input);
