/* Whatever the bytes, every span is in the result, alone or merged. */
#include "profilers/logs/timeline.h"
#include "tests/fuzz/scratch_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int64_t count_spans(const json_t *rows)
{
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *spans = json_object_get(json_array_get(rows, i), "spans");
        for (size_t j = 0; j < json_array_size(spans); j++)
            count += MAX(1, json_get_count(json_array_get(spans, j), "merged"));
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(ScratchLog) log = scratch_log_new(data, size);
    TimelineSettings settings = {
        .output = "/dev/null",
        .trace = "/dev/null",
        .pattern = size % 7 ? NULL : "^L? *(?<time>[\\d:.T+-]+) (?<host>\\S*) +(?<thread>\\S*)",
        .max_spans = 100,
        .with_rows = true};
    Context ctx = context_for_cleanup(0);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = timeline_draw(&settings, &(LogInput){log.path, NULL}, &ctx, &error);
    g_assert_true(result || error_is(error, ERROR_INVALID));
    g_assert_true(count_spans(json_object_get(result, "rows")) ==
                  json_get_count(result, "span_count"));
    return 0;
}
