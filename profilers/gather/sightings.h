/* What stands out in the collected text. */
#pragma once

#include "profilers/gather/profile.h"
#include "profilers/gather/redactor.h"

typedef struct Sightings Sightings;

/* Both are borrowed. */
Sightings *sightings_new(const GPtrArray *signs, const Redactor *redactor);
void sightings_free(Sightings *sightings);

/* Looks through whole lines, not yet redacted, of the bundle's file `name`. */
void sightings_scan(Sightings *sightings, const char *name, const char *text, size_t size);

/* An array of `title`, `lines` (how many) and `examples[]` of `file` and `text`, all redacted. */
json_t *sightings_report(const Sightings *sightings);
