#include "harness/cli/command.h"

#include "harness/cli/schema.h"

#include <stdio.h>

static bool print_schema(Invocation *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) schema = schema_of_plans();
    g_autofree char *text = json_format(schema, true);
    fputs(text, stdout);
    return true;
}

const CliCommand CMD_SCHEMA = {
    .name = "schema",
    .usage = "[FLAGS]",
    .summary = "Print the JSON Schema of plans, with which editors complete and check them",
    .example = "dutprof schema >plan.schema.json",
    .run = print_schema,
};
