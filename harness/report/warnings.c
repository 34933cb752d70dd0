#include "harness/report/warnings.h"

char *outcome_in_words(const json_t *step)
{
    const char *outcome = json_get_text(step, "outcome");
    if (!outcome)
        return g_strdup("did not finish");
    if (g_str_equal(outcome, "failed"))
        return g_strdup_printf("failed with status %d", (int)json_get_count(step, "status"));
    if (g_str_equal(outcome, "timed_out"))
        return g_strdup("was ended at its time limit");
    return g_strdup(g_str_equal(outcome, "lost") ? "was lost with the link or its machine"
                                                 : outcome);
}

static void add_times(json_t *warnings, const char *what, int times)
{
    if (times > 0)
        json_array_append_new(warnings, times == 1 ? json_sprintf("%s once", what)
                                                   : json_sprintf("%s %d times", what, times));
}

/* These count over all takes. */
static void add_setbacks(json_t *warnings, const Journal *journal)
{
    int outages = 0, starts = 0;
    const char *spoilt = NULL;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (journal_records(journal), i, record) {
        outages += record_is(record, "outage");
        starts += record_is(record, "start");
        if (record_is(record, "abandoned"))
            spoilt = json_get_text(record, "cause");
        if (record_is(record, "take") && spoilt)
            json_array_append_new(warnings, json_sprintf("the recording started over: %s", spoilt));
    }
    add_times(warnings, "the link dropped", outages);
    add_times(warnings, "the run was resumed", starts - 1);
}

static void add_failure(json_t *warnings, const json_t *record)
{
    const char *name = json_get_text(record, "name");
    if (name && json_get_text(record, "error")) {
        json_array_append_new(
            warnings, json_sprintf("cannot collect %s: %s", name, json_get_text(record, "error")));
    } else if (record_is(record, "teardown") &&
               !g_str_equal(json_get_text(record, "outcome"), "passed")) {
        g_autofree char *how = outcome_in_words(record);
        json_array_append_new(warnings, json_sprintf("the teardown step '%s' %s", name, how));
    }
}

static void add_failures(json_t *warnings, const Journal *journal, const char *event)
{
    g_autoptr(json_t) records = journal_select(journal, event, NULL, 0);
    for (size_t i = 0; i < json_array_size(records); i++)
        add_failure(warnings, json_array_get(records, i));
}

json_t *warnings_of(const Journal *journal)
{
    json_t *warnings = json_array();
    add_setbacks(warnings, journal);
    const char *not_cut = json_get_text(journal_last(journal, "sealed"), "not_cut");
    if (not_cut)
        json_array_append_new(
            warnings,
            json_sprintf("the samples of failed attempts stay in the profile: %s", not_cut));
    if (g_strcmp0(json_get_text(journal_last(journal, "published"), "latest"), "newer") == 0)
        json_array_append_new(warnings, json_string("LATEST was left alone, since it is newer"));
    add_failures(warnings, journal, "collecting");
    add_failures(warnings, journal, "collected");
    add_failures(warnings, journal, "teardown");
    if (json_get_flag(journal_last(journal, "released"), "kept_recording"))
        json_array_append_new(warnings, json_string("the recording stays on the device"));
    return warnings;
}
