#include "harness/cli/command.h"

#include "harness/plan/describe.h"
#include "harness/report/summary.h"
#include "harness/run/run.h"
#include "remote/core/files.h"
#include "remote/core/log.h"
#include "remote/core/text.h"
#include "remote/device/quote.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    RunSettings run;
    char *run_dir;
    GStrv set;
    char *args;
    bool dry_run;
} RunFlags;

static const char *const LEASE_MODES[] = {"own", "external", NULL};

/* RunSettings comes first in RunFlags, so its offsets hold for both. */
static const Option OPTIONS[] = {
    {OPTION(RunFlags, run_dir, OPTION_TEXT), .placeholder = "DIR",
     .help = "Keep the run here, and resume it if it is there; by default a fresh folder in "
             "dutprof-runs"},
    {OPTION(RunFlags, set, OPTION_LIST), .placeholder = "NAME=VALUE", .help = "Set a variable"},
    {OPTION(RunFlags, args, OPTION_TEXT), .placeholder = "'NAME=VALUE ...'",
     .help = "Set several variables"},
    {OPTION(RunFlags, dry_run, OPTION_FLAG),
     .help = "Check the plan and show what would be done, touching no device and no store"},
    {OPTION(RunSettings, lease, OPTION_CHOICE), .choices = LEASE_MODES, .fallback = "own",
     .help = "external if something else, such as labgrid, reserves the device"},
    {OPTION(RunSettings, lease_wait, OPTION_DURATION),
     .help = "How long to wait for a device that another run holds"},
    {OPTION(RunSettings, lease_ttl, OPTION_DURATION), .fallback = "10m",
     .help = "How long the lease outlives this process"},
    {OPTION(RunSettings, threads, OPTION_COUNT),
     .help = "Threads for compression; by default all cores"},
    {OPTION(RunSettings, keep, OPTION_FLAG),
     .help = "Keep the recording in the run directory after it is published"},
    {0},
};

static char *make_fresh_directory(const Plan *plan, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *name = text_file_name(plan->name);
    if (!directory_create("dutprof-runs", error))
        return NULL;
    for (int number = 1;; number++) {
        g_autofree char *path = g_strdup_printf(
            number == 1 ? "dutprof-runs/%s-%s" : "dutprof-runs/%s-%s-%d", name, time, number);
        if (mkdir(path, 0777) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            error_set_errno(error, "cannot create %s", path);
            return NULL;
        }
    }
}

static void show_plan(const Invocation *call, const Plan *plan)
{
    g_autoptr(json_t) document = plan_describe(plan);
    g_autofree char *text = plan_describe_for_people(plan);
    if (call->json)
        invocation_print_json(call, document);
    else
        fputs(text, stdout);
}

static void add_resume_command(const Invocation *call, const char *run_dir, GError **error)
{
    const RunFlags *flags = call->settings;
    g_autofree char *typed = words_for_display((const char *const *)call->command_line);
    g_autofree char *added = words_for_display(ARGV("--run-dir", run_dir));
    char *message = g_strdup_printf("%s\nTo resume: %s%s%s", (*error)->message, typed,
                                    flags->run_dir ? "" : " ", flags->run_dir ? "" : added);
    g_free((*error)->message);
    (*error)->message = message;
}

static void report(const Invocation *call, const char *run_dir, const char *folder)
{
    g_autoptr(json_t) device = summary_of_device(folder, NULL);
    g_autoptr(json_t) summary = json_pack("{s:i, s:[O]}", "format", 1, "devices", device);
    g_autofree char *path = g_build_filename(run_dir, "summary.json", NULL);
    if (!summary)
        return;
    json_save(summary, path, NULL);
    log_status_clear();
    if (call->json)
        invocation_print_json(call, summary);
    else
        summary_print_device(device);
}

static bool run_plan(Invocation *call, GError **error)
{
    const RunFlags *flags = call->settings;
    if (flags->run.lease_ttl < 1)
        return fail(error, ERROR_USAGE, "--lease-ttl must be at least a second");
    g_autoptr(Device) device = device_new(call->device, error);
    PlanInputs inputs = {
        .device = device, .set = (const char *const *)flags->set, .args = flags->args};
    g_autoptr(Plan) plan = device ? plan_open(call->args[0], &inputs, error) : NULL;
    if (plan && flags->dry_run)
        show_plan(call, plan);
    if (!plan || flags->dry_run)
        return plan != NULL;

    g_autofree char *run_dir =
        flags->run_dir ? g_strdup(flags->run_dir) : make_fresh_directory(plan, error);
    g_autofree char *name = text_file_name(device_name(device));
    g_autofree char *folder = run_dir ? g_build_filename(run_dir, name, NULL) : NULL;
    g_autoptr(DeviceRun) run =
        folder ? device_run_open(plan, device, folder, &flags->run, error) : NULL;
    if (!run)
        return false;
    bool done = device_run_execute(run, call->ctx, error);
    report(call, run_dir, folder);
    if (!done && error_is_temporary(*error))
        add_resume_command(call, run_dir, error);
    return done;
}

const CliCommand CMD_RUN = {
    .name = "run",
    .usage = "PLAN [FLAGS]",
    .summary = "Record benchmarks on a device, check the profile, compress it and publish it",
    .example = "dutprof run nightly.yaml --device root@dut1\n"
               "dutprof run nightly.yaml --device dut1 --run-dir runs/tonight --set version=1.10",
    .options = OPTIONS,
    .settings_size = sizeof(RunFlags),
    .min_args = 1,
    .max_args = 1,
    .traits = COMMAND_JSON | COMMAND_DEVICE | COMMAND_FLEET,
    .run = run_plan,
};
