#include "profilers/logs/calls.h"

/* Past this, the oldest open call is taken to have returned unlogged. */
enum { MOST_OPEN_CALLS = 64 };

static void remove_open(Calls *calls, size_t index)
{
    calls->open_count--;
    if (index < calls->open_count)
        memmove(&calls->open[index], &calls->open[index + 1],
                (calls->open_count - index) * sizeof(Call));
}

static void end_unlogged(Calls *calls, size_t index, CallHandler handler, void *data)
{
    calls->ended = calls->open[index];
    remove_open(calls, index);
    handler(data, &calls->ended);
}

/* The latest open call of this name, or better, the one that began when the return says. */
static Call *find_open(const Calls *calls, const char *name, int64_t start)
{
    Call *latest = NULL;
    for (size_t i = calls->open_count; i-- > 0;) {
        Call *call = &calls->open[i];
        if (strcmp(call->name, name) != 0)
            continue;
        if (start == NO_TIME || call->start == start)
            return call;
        latest = latest ? latest : call;
    }
    return latest;
}

static void start_call(Calls *calls, Call *call, const Record *record, int64_t line)
{
    slice_copy(record->function, call->name, sizeof call->name);
    call->arguments[0] = call->status[0] = '\0';
    call->line = line;
    call->return_line = 0;
    call->start = record->time;
    call->end = NO_TIME;
    call->ordinal = ++calls->count;
    call->marks = 0;
}

static void take_call(Calls *calls, const Record *record, int64_t line, unsigned marks,
                      CallHandler handler, void *data)
{
    Call call;
    start_call(calls, &call, record, line);
    slice_copy(record->detail, call.arguments, sizeof call.arguments);
    call.marks = marks;

    /* Only within one known thread does the order of lines tell that a call is over. */
    Call *earlier = identity_has_thread(&record->who) ? find_open(calls, call.name, NO_TIME) : NULL;
    if (earlier || calls->open_count == MOST_OPEN_CALLS)
        end_unlogged(calls, earlier ? (size_t)(earlier - calls->open) : 0, handler, data);
    if (calls->open_count == calls->capacity) {
        calls->capacity = MAX(1, 2 * calls->capacity);
        calls->open = g_renew(Call, calls->open, calls->capacity);
    }
    calls->open[calls->open_count++] = call;
    /* The runtime logs no return for hipGetLastError and hipExtGetLastError. */
    if (slice_ends(record->function, "GetLastError"))
        end_unlogged(calls, calls->open_count - 1, handler, data);
}

static void take_return(Calls *calls, const Record *record, int64_t line, unsigned marks,
                        CallHandler handler, void *data)
{
    bool is_timed = record->duration >= 0 && record->time != NO_TIME;
    int64_t start = is_timed ? record->time - record->duration : NO_TIME;
    Call *ended = &calls->ended;
    char name[sizeof ended->name];
    slice_copy(record->function, name, sizeof name);

    const Call *call = find_open(calls, name, start);
    if (call) {
        size_t index = (size_t)(call - calls->open);
        while (identity_has_thread(&record->who) && calls->open_count > index + 1)
            end_unlogged(calls, calls->open_count - 1, handler, data);
        *ended = *call;
        remove_open(calls, index);
    } else {
        start_call(calls, ended, record, line);
        ended->start = NO_TIME;
    }
    slice_copy(record->detail, ended->status, sizeof ended->status);
    ended->return_line = line;
    ended->start = is_timed ? start : ended->start;
    ended->end = record->time;
    ended->marks |= marks;
    handler(data, ended);
}

void calls_take(Calls *calls, const Record *record, int64_t line, unsigned marks,
                CallHandler handler, void *data)
{
    if (record->kind == RECORD_CALL)
        take_call(calls, record, line, marks, handler, data);
    else if (record->kind == RECORD_RETURN)
        take_return(calls, record, line, marks, handler, data);
}

const Call *calls_last(const Calls *calls)
{
    const Call *open = calls->open_count ? &calls->open[calls->open_count - 1] : NULL;
    if (open && open->line > MAX(calls->ended.line, calls->ended.return_line))
        return open;
    return calls->ended.line ? &calls->ended : NULL;
}

void calls_clear(Calls *calls)
{
    g_clear_pointer(&calls->open, g_free);
}

bool call_failed(const Call *call)
{
    Slice status = slice_of(call->status);
    /* To a query, "not ready" is an answer. */
    if (slice_ends(status, "NotReady") && slice_ends(slice_of(call->name), "Query"))
        return false;
    return slice_starts(status, "hipError") || slice_starts(status, "HIPRTC_ERROR");
}

int64_t call_duration(const Call *call)
{
    bool is_known = call->start != NO_TIME && call->end != NO_TIME && call->end >= call->start;
    return is_known ? call->end - call->start : -1;
}
