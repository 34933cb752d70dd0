#include "harness/cli/command.h"

#include <stdio.h>

void invocation_print_json(const Invocation *call G_GNUC_UNUSED, json_t *document)
{
    g_autoptr(json_t) whole = json_pack("{s:i}", "format", 1);
    json_object_update(whole, document);
    g_autofree char *text = json_format(whole, true);
    fputs(text, stdout);
}
