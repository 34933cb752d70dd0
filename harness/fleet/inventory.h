/* The file that names a lab's devices. Errors are ERROR_USAGE, with file:line:column. */
#pragma once

#include "remote/device/device.h"

/* One device of a fleet. The lists hold NAME=VALUE. */
typedef struct {
    DeviceSpec spec;
    GStrv labels; /* a label with several values appears once for each */
    GStrv variables;
} Member;

/* A device at `address`, with the default settings. */
Member *member_new(const char *address);
void member_free(Member *member);

/* The devices, of Member, in the file's order. The array owns them. */
GPtrArray *inventory_read(const char *path, GError **error);

/* Fails if the member would share its folder with one in `taken`, a table of texts that it joins.
 */
bool member_take_folder(const Member *member, GHashTable *taken, GError **error);
