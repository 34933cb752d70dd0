#include "remote/device/quote.h"

#include <string.h>

#define READ_LINE "LC_ALL=C IFS= read -r dutprof_line"
#define RUN_LINE "eval \"$dutprof_line\""
#define RUN_NEXT_LINE READ_LINE " && " RUN_LINE

/* A fresh shell's IFS is space, tab, newline: the one way to get a newline without writing one. */
#define SHELL_THAT_DOES(text) "sh -c 'dutprof_newline=${IFS#??}; " text "'"
#define FRESH_SHELL SHELL_THAT_DOES(RUN_NEXT_LINE)

/* Dropbear gives a command no process group of its own, and stopping it needs one. */
static const char LEAD_A_GROUP[] = "kill -0 -$$ 2>/dev/null || ! command -v setsid >/dev/null || "
                                   "exec setsid " FRESH_SHELL "; " RUN_NEXT_LINE "\n";
static const char BECOME_ROOT[] = "exec sudo -n " FRESH_SHELL " sh $$\n";

/* Dropbear crashes if a shell ends on a channel that it has dropped and we have yet to close. */
const char SHELL_BOOTSTRAP[] = "exec " SHELL_THAT_DOES(READ_LINE " || exec sleep 2; " RUN_LINE);
const char START_MARKER[] = "dutprof-starts-here:";

static void append_word(GString *line, const char *word)
{
    g_string_append(line, " '");
    for (; *word; word++) {
        if (*word == '\'')
            g_string_append(line, "'\\''");
        else if (*word == '\n')
            g_string_append(line, "'\"$dutprof_newline\"'");
        else
            g_string_append_c(line, *word);
    }
    g_string_append_c(line, '\'');
}

static void append_statement(GString *line, const char *verb, const char *const *words)
{
    g_string_append_printf(line, "; %s", verb);
    for (; words && *words; words++)
        append_word(line, *words);
}

GString *command_encode(const Command *command, bool through_sudo)
{
    GString *line = g_string_new(LEAD_A_GROUP);
    if (through_sudo)
        g_string_append(line, BECOME_ROOT);
    g_string_append_printf(line, "echo %s${1:-$$}; echo %s >&2", START_MARKER, START_MARKER);
    if (!command->has_input)
        g_string_append(line, "; exec </dev/null");
    if (command->directory) {
        /* A leading ./ keeps a dash from being a flag, and CDPATH out of it. */
        g_autofree char *path =
            g_strconcat(*command->directory == '/' ? "" : "./", command->directory, NULL);
        append_statement(line, "cd", ARGV(path));
        g_string_append(line, " || exit 127");
    }
    if (command->env && *command->env)
        append_statement(line, "export", command->env);
    if (command->shell) {
        append_statement(line, "set --", command->argv);
        append_statement(line, "eval", ARGV(command->shell));
    } else {
        append_statement(line, *command->argv[0] == '-' ? "exec env --" : "exec", command->argv);
    }
    return g_string_append_c(line, '\n');
}

char *words_for_display(const char *const *words)
{
    static const char PLAIN[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=@%:,./";
    GString *text = g_string_new(NULL);
    for (; *words; words++) {
        bool is_plain = **words && (*words)[strspn(*words, PLAIN)] == '\0';
        g_autofree char *shown = is_plain ? g_strdup(*words) : g_shell_quote(*words);
        g_string_append_printf(text, "%s%s", text->len ? " " : "", shown);
    }
    return g_string_free(text, FALSE);
}
