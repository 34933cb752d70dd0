#include "remote/store/meter.h"

typedef struct {
    Sink sink;
    Meter *meter;
} MeterSink;

void meter_add(Meter *meter, int64_t bytes)
{
    int64_t done = meter ? atomic_fetch_add(&meter->done, bytes) + bytes : 0;
    if (done > 64 * KIB)
        progress_update(&meter->progress, done);
}

static bool meter_write(Sink *sink, const void *bytes, size_t size, GError **error)
{
    meter_add(((MeterSink *)sink)->meter, (int64_t)size);
    return sink_write(sink->next, bytes, size, error);
}

Sink *meter_sink_new(Meter *meter, Sink *next)
{
    static const SinkType TYPE = {.write = meter_write};
    MeterSink *self = g_new(MeterSink, 1);
    *self = (MeterSink){.sink = {&TYPE, next}, .meter = meter};
    return &self->sink;
}
