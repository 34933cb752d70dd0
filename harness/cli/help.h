/* --help, from the command and option tables. */
#pragma once

#include "harness/cli/command.h"
#include "harness/cli/flags.h"

#include <stdio.h>

/* Lists the commands whose names begin with `prefix`. */
void help_print_overview(FILE *out, const char *prefix);

void help_print_command(const CliCommand *command, const FlagGroup *groups);
