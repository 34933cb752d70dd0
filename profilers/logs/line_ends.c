#include "profilers/logs/line_ends.h"

#include <string.h>

enum { HEAD_SIZE = 1 << 20 };

typedef enum { UNDECIDED, UNCHANGED, TRANSLATED } Treatment;

typedef struct {
    Sink sink;
    Treatment treatment;
    GString *held; /* the head while undecided, and then room for translating */
    bool after_cr;
} LineEndsSink;

static bool pass_held(LineEndsSink *self, GError **error)
{
    GString *held = self->held;
    size_t size = self->treatment == TRANSLATED ? 0 : held->len;
    for (size_t i = size; i < held->len; i++) {
        char c = held->str[i];
        if (c != '\n' || !self->after_cr)
            held->str[size++] = (char)(c == '\r' ? '\n' : c);
        self->after_cr = c == '\r';
    }
    bool done = sink_write(self->sink.next, held->str, size, error);
    g_string_truncate(held, 0);
    return done;
}

/* The first `searched` bytes are known to hold no LF. */
static Treatment decide(const GString *head, size_t searched, bool is_whole)
{
    if (head->len && memchr(head->str + searched, '\n', MIN(head->len - 1, HEAD_SIZE) - searched))
        return UNCHANGED;
    if (head->len <= HEAD_SIZE && !is_whole)
        return UNDECIDED;
    return memchr(head->str, '\r', MIN(head->len, HEAD_SIZE)) ? TRANSLATED : UNCHANGED;
}

static bool line_ends_write(Sink *sink, const void *bytes, size_t size, GError **error)
{
    LineEndsSink *self = (LineEndsSink *)sink;
    if (self->treatment == UNCHANGED)
        return sink_write(sink->next, bytes, size, error);
    size_t searched = MAX(self->held->len, 1) - 1;
    g_string_append_len(self->held, bytes, (gssize)size);
    if (self->treatment == UNDECIDED)
        self->treatment = decide(self->held, searched, false);
    return self->treatment == UNDECIDED || pass_held(self, error);
}

static bool line_ends_finish(Sink *sink, GError **error)
{
    LineEndsSink *self = (LineEndsSink *)sink;
    if (self->treatment == UNDECIDED)
        self->treatment = decide(self->held, 0, true);
    return pass_held(self, error);
}

static void line_ends_clear(Sink *sink)
{
    g_string_free(((LineEndsSink *)sink)->held, TRUE);
}

Sink *line_ends_sink_new(Sink *next)
{
    static const SinkType TYPE = {line_ends_write, line_ends_finish, line_ends_clear};
    LineEndsSink *self = g_new(LineEndsSink, 1);
    *self = (LineEndsSink){.sink = {&TYPE, next}, .held = g_string_new(NULL)};
    return &self->sink;
}
