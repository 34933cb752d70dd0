/* Keeps a command from writing its result over its input. */
#pragma once

#include <stdbool.h>

/* Whether both paths lead to one existing file. */
bool paths_lead_to_same_file(const char *a, const char *b);
