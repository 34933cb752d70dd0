/* What must stay the same from one process of a run to the next. */
#include "harness/run/run_private.h"

/* Only the names, since a value may be something that its owner wants in no file. */
static json_t *names_set_from_outside(const Plan *plan)
{
    json_t *names = json_array();
    const GPtrArray *variables = variables_all(plan->variables);
    for (guint i = 0; i < variables->len; i++) {
        const Variable *variable = variables->pdata[i];
        if (!variable->node && !variable->built_in)
            json_array_append_new(names, json_text(variable->name));
    }
    return names;
}

static json_t *login_of(const Device *device)
{
    return json_text(device_spec(device)->sudo ? "root" : device_endpoint(device)->user);
}

json_t *run_describe_start(const DeviceRun *run)
{
    return json_pack("{s:o, s:o, s:s, s:o, s:o, s:o}", "plan", json_text(run->plan->name), "device",
                     json_text(device_name(run->device)), "dutprof", DUTPROF_VERSION, "login",
                     login_of(run->device), "set", names_set_from_outside(run->plan), "fingerprint",
                     plan_fingerprint(run->plan));
}

static const char *first_difference(json_t *one, json_t *other)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (one, key, value)
        if (!json_equal(value, json_object_get(other, key)))
            return key;
    return NULL;
}

static bool check_same_plan(const DeviceRun *run, const json_t *start, GError **error)
{
    json_t *before = json_object_get(start, "fingerprint");
    g_autoptr(json_t) now = plan_fingerprint(run->plan);
    const char *changed = first_difference(before, now);
    changed = changed ? changed : first_difference(now, before);
    return !changed ||
           fail(error, ERROR_USAGE,
                "%s of the plan has changed since the run in %s began. A resume accepts changes to "
                "gates, publish and convert only; use a new --run-dir",
                changed, run->folder);
}

/* A forgotten --set would publish under another name or in another place, without a word. */
static bool check_same_flags(const DeviceRun *run, const json_t *start, GError **error)
{
    size_t i = 0;
    json_t *name = NULL;
    json_array_foreach (json_object_get(start, "set"), i, name) {
        const Variable *variable = variables_find(run->plan->variables, json_string_value(name));
        if (variable && (variable->node || variable->built_in) && !run_noted(run, "published"))
            return fail(error, ERROR_USAGE,
                        "the run in %s was given a value for '%s'; pass --set %s=VALUE again",
                        run->folder, variable->name, variable->name);
    }
    const char *before = json_get_text(start, "login");
    g_autoptr(json_t) login = login_of(run->device);
    return !before || run_is_released(run) || g_str_equal(before, json_string_value(login)) ||
           fail(error, ERROR_USAGE,
                "the run in %s works on the device as %s; resume with the same user and --sudo",
                run->folder, before);
}

/* A mistake in what may change can hide behind a variable that was read from the device. */
static bool check_with_variables(DeviceRun *run, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return !run_noted(run, "ready") || run_noted(run, "abandoned") ||
           run_recall_variables(run, &cause) || error_is(cause, ERROR_NOT_FOUND) ||
           fail_with(error, &cause);
}

bool run_check_resumable(DeviceRun *run, GError **error)
{
    const json_t *start = NULL;
    bool has_recorded = false;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (journal_records(run->journal), i, record) {
        start = record_is(record, "start") ? record : start;
        has_recorded = has_recorded || record_is(record, "recording");
    }
    /* Until something has been recorded, there is nothing that a change could falsify. */
    return (!has_recorded && run_is_released(run)) ||
           (check_same_plan(run, start, error) && check_same_flags(run, start, error) &&
            check_with_variables(run, error));
}
