#include "harness/cli/help.h"
#include "remote/core/log.h"
#include "remote/core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

enum { EXIT_LIKE_SSH = 255 };

typedef struct {
    bool help, verbose, quiet, json;
    GStrv device;
} CommonFlags;

static const Option GENERAL_OPTIONS[] = {
    {OPTION(CommonFlags, verbose, OPTION_FLAG), .letter = 'v', .help = "Tell every detail"},
    {OPTION(CommonFlags, quiet, OPTION_FLAG), .letter = 'q', .help = "Tell only of problems"},
    {OPTION(CommonFlags, help, OPTION_FLAG), .letter = 'h', .help = "Show this help"},
    {0},
};

static const Option JSON_OPTIONS[] = {
    {OPTION(CommonFlags, json, OPTION_FLAG), .help = "Print the result as one JSON document"},
    {0},
};

static const Option TARGET_OPTIONS[] = {
    {OPTION(CommonFlags, device, OPTION_LIST), .letter = 'd', .placeholder = "NAME",
     .help = "local (the default), [user@]host[:port] or an ssh_config alias"},
    {0},
};

/* Moves `*words` past the command's name, which has one word or two. */
static const CliCommand *take_command(char ***words)
{
    g_autofree char *pair = g_strjoin(" ", (*words)[0], (*words)[1], NULL);
    for (const CliCommand *const *command = COMMANDS; *command; command++) {
        bool has_two_words = strchr((*command)->name, ' ') != NULL;
        if (g_str_equal((*command)->name, has_two_words ? pair : **words)) {
            *words += has_two_words && (*words)[1] ? 2 : 1;
            return *command;
        }
    }
    return NULL;
}

static bool asks_for_help(const char *word)
{
    return word && g_strv_contains(ARGV("--help", "-h", "help"), word);
}

static int refuse_command(char **words)
{
    g_autofree char *family = g_strconcat(words[0], " ", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const CliCommand *const *command = COMMANDS; *command; command++) {
        if (g_str_has_prefix((*command)->name, family)) {
            help_print_overview(asks_for_help(words[1]) ? stdout : stderr, family);
            return asks_for_help(words[1]) ? EXIT_OK : EXIT_USAGE;
        }
        g_ptr_array_add(names, (void *)(*command)->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = text_suggestion(words[0], (const char *const *)names->pdata);
    log_error("unknown command '%s'%s", words[0], hint);
    return EXIT_USAGE;
}

static bool check_arg_count(const CliCommand *command, const Invocation *call, GError **error)
{
    if (call->arg_count > command->max_args)
        return fail(error, ERROR_USAGE, "unexpected argument '%s'; usage: dutprof %s %s",
                    call->args[command->max_args], command->name, command->usage);
    if (call->arg_count < command->min_args)
        return fail(error, ERROR_USAGE, "an argument is missing; usage: dutprof %s %s",
                    command->name, command->usage);
    return true;
}

static bool parse_and_run(const CliCommand *command, char **words, Invocation *call,
                          CommonFlags *common, DeviceSpec *device, GError **error)
{
    bool has_device = command->traits & COMMAND_DEVICE;
    const FlagGroup groups[] = {
        {"Flags", command->options, call->settings},
        {"Flags", command->traits & COMMAND_JSON ? JSON_OPTIONS : NULL, common},
        {"Flags", GENERAL_OPTIONS, common},
        {"Device flags", has_device ? TARGET_OPTIONS : NULL, common},
        {"Device flags", has_device ? DEVICE_OPTIONS : NULL, device},
        {0},
    };
    g_autoptr(GPtrArray) args = g_ptr_array_new();
    if (!flags_parse(groups, words, command->traits & COMMAND_WRAPS, args, error))
        return false;
    if (common->help) {
        help_print_command(command, groups);
        return true;
    }
    log_set_level(common->verbose ? LOG_DEBUG : common->quiet ? LOG_WARNING : LOG_INFO);
    call->arg_count = (int)args->len;
    g_ptr_array_add(args, NULL);
    call->args = (char **)args->pdata;
    call->json = common->json;
    call->device_named = common->device != NULL;
    device->address = g_strdup(common->device ? common->device[0] : "local");
    device->name = device->address;
    call->device = device;
    return check_arg_count(command, call, error) && flags_check_required(groups, error) &&
           command->run(call, error);
}

static int dispatch(const CliCommand *command, char **words, char **command_line)
{
    Context ctx = context_for_signals();
    g_autofree void *settings = g_malloc0(command->settings_size);
    Invocation call = {.settings = settings, .command_line = command_line, .ctx = &ctx};
    CommonFlags common = {0};
    DeviceSpec device = {0};
    options_init(command->options, settings);
    options_init(DEVICE_OPTIONS, &device);

    g_autoptr(GError) error = NULL;
    if (parse_and_run(command, words, &call, &common, &device, &error) &&
        (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        error_set_errno(&error, "cannot write the result");
    options_clear(command->options, settings);
    options_clear(TARGET_OPTIONS, &common);
    options_clear(DEVICE_OPTIONS, &device);
    log_status_clear();
    if (error)
        log_error("%s", error->message);
    if (call.exit_status)
        return call.exit_status;
    if (error && (command->traits & COMMAND_WRAPS) && !error_is_cancellation(error))
        return EXIT_LIKE_SSH;
    return error_exit_code(error);
}

/* Closed pipes and size limits become errors, and no file can take a standard descriptor's place.
 */
static void prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
    prepare_process();
    bool wants_help = argc > 1 && asks_for_help(argv[1]);
    if (argc < 2 || (wants_help && argc == 2)) {
        help_print_overview(wants_help ? stdout : stderr, "");
        return wants_help ? EXIT_OK : EXIT_USAGE;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("dutprof " DUTPROF_VERSION);
        return EXIT_OK;
    }
    char **words = argv + (wants_help ? 2 : 1);
    const CliCommand *command = take_command(&words);
    if (!command)
        return refuse_command(words);
    return dispatch(command, wants_help ? (char *[]){"--help", NULL} : words, argv);
}
