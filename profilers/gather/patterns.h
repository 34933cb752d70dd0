/* Regular expressions over bytes, and file name patterns. */
#pragma once

#include "remote/core/error.h"

/* Matches bytes that need not be UTF-8; ^ and $ match at each line. Fails with ERROR_USAGE. */
GRegex *pattern_compile(const char *pattern, GRegexCompileFlags flags, GError **error);

/* Adds a GRegex for each line of a file that is not blank. */
bool patterns_read(const char *path, GPtrArray *patterns, GError **error);

/* Whether one of the NULL-terminated shell patterns matches, in any letter case. */
bool name_matches(const char *const *patterns, const char *name);

/* The length of ".gz" or its like at the end of a name; 0 if there is none. */
size_t packed_suffix_length(const char *name);
