/* Turns a profile's items into tasks, and their results into a bundle's files. */
#pragma once

#include "profilers/gather/bundle.h"
#include "profilers/gather/survey.h"

typedef struct {
    double item_timeout; /* 0 for each item's own, or the default */
    int64_t item_size;   /* likewise */
    const char *since;   /* NULL for any time */
    bool elide;          /* lines of a log that do not match leave their times */
    bool model_data, pb_files;
    bool whole_paths; /* files are named by their paths on the device */
    bool only_logs;   /* no bundle to send: the compiler's logs are logs like any other */
    bool warns;       /* of a path from a flag that cannot be read */
    bool dry_run;     /* files are looked for; nothing is run or read */
} HarvestRules;

/* Everything is borrowed. */
typedef struct {
    Device *device;
    Lanes *lanes;
    Bundle *bundle;
    const Profile *profile;
    Survey survey;
    HarvestRules rules;
    const Context *ctx;
} Harvest;

/* What goes wrong on the device is recorded in the bundle, and is no failure. */
bool harvest_profile(const Harvest *harvest, GError **error);
