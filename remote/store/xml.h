/* The little of XML that S3's replies need. */
#pragma once

#include <glib.h>

/* The text of each element at `path`, such as "Error/Code", up to where the XML breaks off. */
GPtrArray *xml_texts(const GString *xml, const char *path);

/* The first of them, or NULL. The caller frees it. */
char *xml_text(const GString *xml, const char *path);
