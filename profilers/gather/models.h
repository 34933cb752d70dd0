/* Which files would reveal the customer's model. */
#pragma once

#include "profilers/gather/listing.h"
#include "profilers/gather/profile.h"

typedef struct {
    const Profile *profile;
    bool model_data, pb_files; /* the user's consents */
    bool is_compiler_folder;   /* the whole listing is the compiler's work */
    GHashTable *work_folders;  /* those that a compiler's log gives away */
} ModelGuard;

/* Call before model_guard_objection(). */
void model_guard_survey(ModelGuard *guard, const GPtrArray *listing);

void model_guard_clear(ModelGuard *guard);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModelGuard, model_guard_clear)

/* Why the file stays behind, or NULL. */
const char *model_guard_objection(const ModelGuard *guard, const Listed *file);
