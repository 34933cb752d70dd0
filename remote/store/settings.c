#include "remote/store/settings.h"

const char *const ADDRESSING_NAMES[] = {"auto", "path", "virtual", NULL};

const Option STORE_OPTIONS[] = {STORE_OPTIONS_AT(0), {0}};
