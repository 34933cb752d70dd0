/* How to talk to a store. Flags and a plan's `publish` fill it in through STORE_OPTIONS. */
#pragma once

#include "remote/core/options.h"

typedef struct {
    char *acl;
    char *ca_file;
    char *token_command;
    double retry_for;
    double stall_timeout;
} StoreSettings;

extern const Option STORE_OPTIONS[];
