/* The settings and credentials that AWS's own tools would use. */
#pragma once

#include "remote/store/credentials.h"

/*
 * The keys of the profile that AWS_PROFILE names, from the config and credentials files. A nested
 * key reads "s3.addressing_style".
 */
GHashTable *aws_profile_load(GError **error);

/* From the environment, else from the profile's keys, else from its credential_process. */
bool aws_credentials_obtain(Credentials *credentials, const Context *ctx, GError **error);
