/* Access tokens for Google Cloud, from the files that Google's own tools use. */
#pragma once

#include "remote/store/credentials.h"
#include "remote/store/settings.h"

/*
 * From the settings' token_command, else GOOGLE_APPLICATION_CREDENTIALS, else gcloud's default
 * file. An `emulated` server gets only what the user named. Makes one try.
 */
bool google_credentials_obtain(Credentials *credentials, const StoreSettings *settings,
                               bool emulated, const Context *ctx, GError **error);
