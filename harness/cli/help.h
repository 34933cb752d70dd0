/* --help, from the command and option tables. */
#pragma once

#include "harness/cli/command.h"
#include "harness/cli/flags.h"

#include <stdio.h>

/* Lists the commands whose names begin with `prefix`. */
void help_print_overview(FILE *out, const char *prefix);

void help_print_command(const CliCommand *command, const FlagGroup *groups);

/*
 * Every flag that the command's --help lists, each with its `group`, its `term` and `description`
 * as shown there, its `spellings`, the placeholder of its `value` or null, and its `choices`.
 */
json_t *help_list_flags(const CliCommand *command, GError **error);

/* The placeholder for an option's value, or NULL if it takes none. The caller frees it. */
char *help_describe_value(const Option *option);
