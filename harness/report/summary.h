/* What a run came to, from its directory alone. */
#pragma once

#include "remote/core/json.h"

/* The results of one device's folder, with its `status`, `exit_code`, `error` and `published`. */
json_t *summary_of_device(const char *folder, GError **error);

/* The closing lines for a person, on standard output. */
void summary_print_device(const json_t *device);
