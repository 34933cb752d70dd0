#include "harness/report/summary.h"

#include "harness/run/results.h"
#include "remote/core/text.h"
#include "remote/core/units.h"

#include <stdio.h>

static const char *status_for(const json_t *end)
{
    int64_t code = json_get_count(end, "exit_code");
    if (!end || code == EXIT_TEMPORARY)
        return "unfinished";
    if (code == EXIT_INTERRUPTED || code == EXIT_TERMINATED)
        return "interrupted";
    return code == EXIT_OK ? "published" : code == EXIT_VERDICT ? "failed" : "error";
}

json_t *summary_of_device(const char *folder, GError **error)
{
    g_autoptr(Journal) journal = journal_read(folder, error);
    if (!journal)
        return NULL;
    const json_t *records = journal_records(journal);
    const json_t *last = json_array_get(records, json_array_size(records) - 1);
    const json_t *end = record_is(last, "end") ? last : NULL;
    json_t *published = json_copy(journal_last(journal, "published"));
    json_object_del(published, "event");
    json_object_del(published, "at");
    json_t *summary = json_pack("{s:s, s:O?, s:O?, s:o?}", "status", status_for(end), "exit_code",
                                json_object_get(end, "exit_code"), "error",
                                json_object_get(end, "error"), "published", published);
    json_object_update_new(summary, results_describe(journal));
    return summary;
}

static void print_field(const char *label, const char *value)
{
    g_autofree char *printable = value ? text_printable(value) : NULL;
    if (printable)
        printf("%-11s %s\n", label, printable);
}

void summary_print_device(const json_t *device)
{
    const json_t *published = json_object_get(device, "published");
    const json_t *benchmarks = json_object_get(device, "benchmarks");
    size_t passed = 0;
    for (size_t i = 0; i < json_array_size(benchmarks); i++)
        passed += json_get_flag(json_array_get(benchmarks, i), "passed");
    g_autofree char *tally =
        g_strdup_printf("%zu of %zu passed, in %zu attempts", passed, json_array_size(benchmarks),
                        json_array_size(json_object_get(device, "attempts")));
    const json_t *profile = json_object_get(device, "profile");
    print_field("Benchmarks", json_array_size(benchmarks) ? tally : NULL);
    print_field("Samples", json_is_object(profile)
                               ? format_count(json_get_count(profile, "samples")).text
                               : NULL);
    print_field("Published", json_get_text(published, "url"));
    print_field("Latest", json_get_text(published, "latest_url"));
}
