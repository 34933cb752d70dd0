/* Writes buffers on a thread of its own, since the kernel's share of a split is a third of it. */
#pragma once

#include "remote/core/error.h"

enum { WRITE_BEHIND_SIZE = 64 * 1024 };

typedef struct WriteBehind WriteBehind;

/* `name` is borrowed, for messages. */
WriteBehind *write_behind_new(const char *name);

/*
 * Takes `*buffer`, of WRITE_BEHIND_SIZE bytes, and gives another in its place. Writes happen in
 * order. This fails if an earlier one did.
 */
bool write_behind_swap(WriteBehind *writer, int fd, char **buffer, GError **error);

/* Until then, descriptors must stay open and be left alone. */
bool write_behind_wait(WriteBehind *writer, GError **error);

/* Waits too. */
void write_behind_free(WriteBehind *writer);
