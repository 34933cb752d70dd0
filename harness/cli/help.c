#include "harness/cli/help.h"

#include <string.h>

enum { PAGE_WIDTH = 100, FLAG_WIDTH = 30, COMMAND_WIDTH = 16 };

static void print_row(FILE *out, const char *term, int indent, const char *description)
{
    int column = fprintf(out, "  %s", term);
    g_auto(GStrv) words = g_strsplit(description, " ", -1);
    for (char **word = words; *word; word++) {
        bool fits = word == words ? column < indent : column + strlen(*word) < PAGE_WIDTH;
        if (!fits) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%s", MAX(indent - column, 1), "", *word);
    }
    fputc('\n', out);
}

static char *describe_value(const Option *option)
{
    static const char *const BY_TYPE[] = {
        [OPTION_TEXT] = "TEXT", [OPTION_LIST] = "TEXT",     [OPTION_COUNT] = "N",
        [OPTION_SIZE] = "SIZE", [OPTION_DURATION] = "TIME", [OPTION_SHARE] = "PERCENT",
    };
    if (option->placeholder)
        return g_strdup(option->placeholder);
    if (option->type == OPTION_CHOICE)
        return g_strjoinv("|", (char **)option->choices);
    return g_strdup(BY_TYPE[option->type]);
}

static void print_option(const Option *option)
{
    g_autofree char *name = option_flag_name(option);
    g_autofree char *value = describe_value(option);
    g_autoptr(GString) term = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(term, "-%c, ", option->letter);
    g_string_append_printf(term, "%s%s%s", name, value ? " " : "", value ? value : "");

    g_autoptr(GString) description = g_string_new(option->help);
    if (option->type == OPTION_LIST)
        g_string_append(description, " (repeatable)");
    if (option->fallback)
        g_string_append_printf(description, " (default: %s)", option->fallback);
    if (option->alias)
        g_string_append_printf(description, " (also %s)", option->alias);
    print_row(stdout, term->str, FLAG_WIDTH, description->str);
}

void help_print_overview(FILE *out, const char *prefix)
{
    fputs("Usage: dutprof COMMAND [FLAGS]\n\n"
          "Profiles and diagnoses devices under test, over SSH.\n\nCommands:\n",
          out);
    for (const CliCommand *const *command = COMMANDS; *command; command++)
        if (g_str_has_prefix((*command)->name, prefix))
            print_row(out, (*command)->name, COMMAND_WIDTH, (*command)->summary);
    fputs("\nExample:\n  dutprof run nightly.yaml --device root@dut1\n\n"
          "'dutprof COMMAND --help' tells more; 'dutprof --version' prints the version.\n",
          out);
}

void help_print_command(const CliCommand *command, const FlagGroup *groups)
{
    printf("Usage: dutprof %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    const char *title = "";
    for (const FlagGroup *group = groups; group->title; group++) {
        for (const Option *option = group->options; option && option->name; option++) {
            if (!option_is_flag(option))
                continue;
            if (!g_str_equal(title, group->title))
                printf("\n%s:\n", title = group->title);
            print_option(option);
        }
    }
    puts("\nExample:");
    g_auto(GStrv) lines = g_strsplit(command->example, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("  %s\n", *line);
}
