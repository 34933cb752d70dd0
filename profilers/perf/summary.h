/* What a recording holds. */
#pragma once

#include "remote/core/json.h"

typedef struct {
    char *path;
    char *build_id; /* lower-case hex, or NULL if the recording has none */
    int64_t samples;
} ProfileBinary;

typedef struct {
    bool complete; /* down to the trailer */
    bool has_hardware_trace;
    int64_t samples, branch_samples, lost, throttles;
    GPtrArray *events;   /* the names of what was really recorded */
    GPtrArray *binaries; /* of ProfileBinary, most samples first */
} ProfileSummary;

/* With the keys of `inspect --json`. */
json_t *profile_summary_json(const ProfileSummary *summary);

void profile_summary_clear(ProfileSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileSummary, profile_summary_clear)
