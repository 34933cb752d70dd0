#include "harness/run/marks.h"

static void add(GArray *marks, int64_t offset, bool cut, bool ends_attempt)
{
    Mark mark = {offset, cut, ends_attempt};
    g_array_append_val(marks, mark);
}

/* Returns whether we have been away since the last mark. */
static bool walk(const Journal *journal, GArray *marks)
{
    bool away = false;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (journal_records(journal), i, record) {
        int64_t offset = json_get_count(record, "mark");
        int64_t own_end = json_get_count(record, "ended_at_mark");
        if (record_is(record, "take"))
            g_array_set_size(marks, 0);
        else if (record_is(record, "attempt"))
            add(marks, offset, away, false);
        else if (record_is(record, "outcome"))
            add(marks, own_end ? own_end : offset,
                !g_str_equal(json_get_text(record, "outcome"), "passed"), true);
        else if (record_is(record, "stopped") && away)
            add(marks, json_get_count(record, "size"), true, false);
        if (own_end)
            add(marks, offset, true, false);

        if (record_is(record, "start") || record_is(record, "outage"))
            away = true;
        else if (record_is(record, "perf") || json_object_get(record, "mark"))
            away = false;
    }
    return away;
}

GArray *marks_of_take(const Journal *journal)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    walk(journal, marks);
    return marks;
}

bool marks_were_left_alone(const Journal *journal)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    return walk(journal, marks);
}
