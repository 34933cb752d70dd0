/* A plan as --dry-run shows it. What waits for a variable's command is null or stays a {name}. */
#pragma once

#include "harness/plan/plan.h"

json_t *plan_describe(const Plan *plan);

/* The caller frees it. */
char *plan_describe_for_people(const Plan *plan);
