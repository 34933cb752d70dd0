/* Masks secrets, and puts aliases in place of identities. */
#pragma once

#include "profilers/gather/aliases.h"

#define MASK "[REDACTED]"

/* Both are borrowed, and either may be NULL. */
typedef struct {
    const GPtrArray *secrets; /* of GRegex; whatever one matches is masked */
    Aliases *aliases;
} Redactor;

/*
 * Appends whole lines to `out`, redacted, and adds the number of masks to `*masks`. A pattern that
 * is too costly for the text fails with ERROR_INVALID, and then the text must not be kept.
 */
bool redact_lines(const Redactor *redactor, const char *text, size_t size, GString *out,
                  int64_t *masks, GError **error);

/* For a name or a message; NULL for NULL. The caller frees it. */
char *redact_text(const Redactor *redactor, const char *text);
