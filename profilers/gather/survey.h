/* What must be known of a device before anything is taken from it. */
#pragma once

#include "profilers/gather/aliases.h"
#include "profilers/gather/lanes.h"
#include "profilers/gather/stamp.h"

typedef struct {
    DeviceClock clock;
    char temporary_folder[1024];
} Survey;

/* Also teaches `aliases` the device's hosts and users, unless it is NULL. */
bool survey_device(Lanes *lanes, Survey *survey, Aliases *aliases, const Context *ctx,
                   GError **error);
