/* The manifest that goes beside an artifact. */
#pragma once

#include "harness/publish/publish.h"
#include "remote/store/store.h"

/* By more than two sound clocks may differ. */
bool time_is_in_future(double time);

/* `recorded_at`, unless that is after the upload of the object `name`: then the upload's time. */
double credible_time(double recorded_at, const ObjectInfo *object, const char *name);

/* The manifest's own name, for an artifact's name without its suffix. The caller frees it. */
char *manifest_name(const char *name);

/* The suffix of an object's name that tells of its compression, with its dot; else empty. */
const char *manifest_suffix_of(const char *object);

/* The manifest of an artifact that is stored as `object`, as text. The caller frees it. */
char *manifest_format(const Artifact *artifact, const char *object);

/* Sets `*manifest` to NULL if there is none, or with a warning if it cannot be understood. */
bool manifest_read(Store *store, const char *name, json_t **manifest, ObjectInfo *info,
                   const Context *ctx, GError **error);

/*
 * What the manifest, which may be NULL, says of `object`. Since NAME.bz2 and NAME.zst share one
 * manifest, `exists` is false if it is about the other.
 */
ObjectInfo manifest_describe(const json_t *manifest, const char *object);
