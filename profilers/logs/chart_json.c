#include "profilers/logs/chart_json.h"

/* Each text is written to the page once, and spans refer to it by number. */
typedef struct {
    json_t *texts;
    GHashTable *numbers;
} TextTable;

static json_t *row_json(const Row *row, json_t *spans)
{
    json_t *hosts = json_array();
    for (guint i = 0; i < row->hosts->len; i++)
        json_array_append_new(hosts, json_string(row->hosts->pdata[i]));
    return json_pack("{s:s?, s:s?, s:s?, s:o, s:o, s:o, s:o}", "machine", row->machine, "process",
                     row->process, "host", row->hosts->len ? row->hosts->pdata[0] : NULL, "hosts",
                     hosts, "late_by", timestamp_json(row->late_by ? row->late_by : NO_TIME),
                     "spans", spans, "memory",
                     row->memory ? json_incref(row->memory) : json_array());
}

static json_t *span_json(const Span *span)
{
    bool is_merged = span->count > 1;
    return json_pack("{s:o, s:o, s:o, s:I, s:s*, s:s*, s:o*, s:o*}", "start",
                     timestamp_json(span->start), "end", timestamp_json(span->end), "message",
                     is_merged ? json_sprintf("%s merged spans", format_count(span->count).text)
                               : json_string(span->message),
                     "line", (json_int_t)span->line, "arguments", span->detail, "status",
                     span->status, "failed", span->failed ? json_true() : NULL, "merged",
                     is_merged ? json_integer(span->count) : NULL);
}

json_t *chart_rows_json(const Chart *chart)
{
    json_t *rows = json_array();
    for (guint i = 0; i < chart->rows->len; i++) {
        const Row *row = chart->rows->pdata[i];
        json_t *spans = json_array();
        for (guint j = 0; j < row->spans->len; j++)
            json_array_append_new(spans, span_json(&g_array_index(row->spans, Span, j)));
        json_array_append_new(rows, row_json(row, spans));
    }
    return rows;
}

json_t *chart_events_json(const Chart *chart)
{
    json_t *events = json_array();
    for (guint i = 0; i < chart->events->len; i++) {
        const Event *event = &g_array_index(chart->events, Event, i);
        const Row *row = event->row;
        json_array_append_new(events, json_pack("{s:s, s:s?, s:s?, s:o, s:I, s:s, s:s?}", "kind",
                                                event->kind, "machine", row ? row->machine : NULL,
                                                "process", row ? row->process : NULL, "time",
                                                timestamp_json(event->time), "line",
                                                (json_int_t)event->line, "message", event->message,
                                                "text", event->text));
    }
    return events;
}

/* From 1; 0 is no text. Equal texts are one pointer. */
static int64_t number_of(TextTable *table, char *text)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(table->numbers, text));
    if (text && !number) {
        number = json_array_size(table->texts);
        json_array_append_new(table->texts, json_string(text));
        g_hash_table_insert(table->numbers, text, GSIZE_TO_POINTER(number));
    }
    return (int64_t)number;
}

/* Numbers in one string, which takes a tenth of the memory that JSON values would. */
static json_t *pack_spans(const GArray *spans, int64_t origin, TextTable *table)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    int64_t time = origin, line = 0;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        const int64_t fields[] = {span->start - time,
                                  span->end == NO_TIME ? -1 : MAX(0, span->end - span->start),
                                  span->line - line,
                                  number_of(table, span->message),
                                  number_of(table, span->detail),
                                  number_of(table, span->status),
                                  span->failed ? -span->count : span->count};
        for (size_t j = 0; j < G_N_ELEMENTS(fields); j++) {
            char digits[24];
            g_snprintf(digits, sizeof digits, "%s%" G_GINT64_FORMAT, packed->len ? "," : "",
                       fields[j]);
            g_string_append(packed, digits);
        }
        time = span->start;
        line = span->line;
    }
    return json_string(packed->str);
}

json_t *chart_page_json(const Chart *chart)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    TextTable table = {json_pack("[n]"), numbers};
    json_t *rows = json_array();
    for (guint i = 0; i < chart->rows->len; i++) {
        const Row *row = chart->rows->pdata[i];
        json_array_append_new(rows, row_json(row, pack_spans(row->spans, chart->first, &table)));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:O, s:O}", "first", timestamp_json(chart->first),
                     "last", timestamp_json(chart->last), "rows", rows, "texts", table.texts,
                     "events", chart_events_json(chart), "warnings", chart->warnings, "notes",
                     chart->notes);
}
