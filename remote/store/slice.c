#include "remote/store/slice.h"

#include <string.h>
#include <unistd.h>

Slice slice_of_text(const char *text)
{
    return (Slice){.bytes = text, .size = (int64_t)strlen(text)};
}

Slice slice_part(const Slice *whole, int64_t offset, int64_t most)
{
    Slice part = *whole;
    part.offset += offset;
    part.size = MIN(most, whole->size - offset);
    return part;
}

bool slice_read(const Slice *slice, void *buffer, GError **error)
{
    if (!slice->path && slice->size > 0)
        memcpy(buffer, slice->bytes + slice->offset, (size_t)slice->size);
    for (int64_t done = 0; slice->path && done < slice->size;) {
        ssize_t got = pread(slice->fd, (char *)buffer + done, (size_t)(slice->size - done),
                            slice->offset + done);
        if (got < 0)
            return fail_errno(error, "cannot read %s", slice->path);
        if (got == 0)
            return fail(error, ERROR_INVALID, "%s became shorter", slice->path);
        done += got;
    }
    return true;
}

bool slice_pour(const Slice *slice, Sink *sink, const Context *ctx, GError **error)
{
    bool written =
        slice->path
            ? sink_write_range(sink, slice->fd, slice->offset, slice->size, slice->path, ctx, error)
            : sink_write(sink, slice->bytes + slice->offset, (size_t)slice->size, error);
    return written && sink_finish(sink, error);
}
