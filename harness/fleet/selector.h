/* --select: KEY=VALUE or KEY!=VALUE, where VALUE is globs between commas, in any letter case. */
#pragma once

#include "harness/fleet/inventory.h"

/* Removes from `selected` what does not match. Fails if none is left, or no `known` has the key. */
bool selector_apply(const char *selector, const GPtrArray *known, GPtrArray *selected,
                    GError **error);
