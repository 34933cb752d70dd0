#include "profilers/logs/lines.h"

typedef struct {
    Sink sink;
    LineHandler handler;
    void *data;
    GString *carried; /* what earlier writes held of this line or piece */
    Line line;
} LineSink;

static bool deliver(LineSink *self, Slice text, bool ends, GError **error)
{
    if (self->carried->len) {
        g_string_append_len(self->carried, text.at, (gssize)slice_size(text));
        text = (Slice){self->carried->str, self->carried->str + self->carried->len};
    }
    while (ends && slice_ends(text, "\r"))
        text.end--;
    bool starts = self->line.ends;
    self->line = (Line){text, starts, self->line.number + starts, ends};
    bool done = self->handler(self->data, &self->line, error);
    if (self->carried->len)
        g_string_truncate(self->carried, 0);
    return done;
}

static bool line_write(Sink *sink, const void *bytes, size_t size, GError **error)
{
    LineSink *self = (LineSink *)sink;
    Slice rest = {bytes, (const char *)bytes + size};
    while (!slice_is_empty(rest)) {
        size_t room = LINE_PIECE_SIZE - self->carried->len;
        const char *newline = memchr(rest.at, '\n', MIN(slice_size(rest), room + 1));
        if (!newline && slice_size(rest) <= room) {
            g_string_append_len(self->carried, rest.at, (gssize)slice_size(rest));
            break;
        }
        Slice text = {rest.at, newline ? newline : rest.at + room};
        if (!deliver(self, text, newline != NULL, error))
            return false;
        rest.at = text.end + (newline != NULL);
    }
    return true;
}

static bool line_finish(Sink *sink, GError **error)
{
    LineSink *self = (LineSink *)sink;
    return !self->carried->len || deliver(self, slice_of(""), true, error);
}

static void line_clear(Sink *sink)
{
    g_string_free(((LineSink *)sink)->carried, TRUE);
}

Sink *line_sink_new(LineHandler handler, void *data)
{
    static const SinkType TYPE = {line_write, line_finish, line_clear};
    LineSink *self = g_new(LineSink, 1);
    *self = (LineSink){.sink.type = &TYPE,
                       .handler = handler,
                       .data = data,
                       .carried = g_string_new(NULL),
                       .line.ends = true};
    return &self->sink;
}
