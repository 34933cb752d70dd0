/* One line of an AMD_LOG_LEVEL log, from any ROCm generation. */
#pragma once

#include "profilers/logs/prefix.h"
#include "profilers/logs/timestamp.h"

#define AMD_EXAMPLE                                                                                \
    ":3:hip_memory.cpp :610 : 0081000100 us: [pid:412 tid: 0x7f10aa001740] hipMalloc ( ... )"

#define AMD_LEVEL_ADVICE                                                                           \
    "the log has no thread ids, so calls and returns are paired by guesswork; record it with "     \
    "AMD_LOG_LEVEL=4, or AMD_LOG_LEVEL=5 on ROCm 6.3"

/* Who wrote a line, as far as it tells. */
typedef struct {
    Slice source;
    int64_t pid; /* -1 if unknown */
    uint64_t tid;
    bool has_tid;
    Slice name; /* of a thread that a pattern knows by name rather than by number */
} Identity;

static inline bool identity_has_thread(const Identity *who)
{
    return who->has_tid || !slice_is_empty(who->name);
}

typedef enum {
    RECORD_NONE, /* the program's own output, or a record's later line */
    RECORD_NOTE,
    RECORD_CALL,
    RECORD_RETURN,
} RecordKind;

/* Its slices point into the line, or into `plain` or `prefix`. */
typedef struct {
    RecordKind kind;
    Identity who;
    Slice tag;    /* the pid and tid with the spaces after them; empty if there is none */
    int64_t time; /* or NO_TIME */
    Slice message;
    Slice function;
    Slice detail;     /* a call's arguments, or a return's status */
    int64_t duration; /* if a return tells it; else -1 */
    bool is_fault;
    GString *plain; /* a copy of the line with ordinary spaces, if it has no-break ones */
    Prefix prefix;
} Record;

static inline void record_clear(Record *record)
{
    if (record->plain)
        g_string_free(record->plain, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

/* `file_pid` serves for records that name no process. Clear the record afterwards. */
void amd_parse(Slice line, int64_t file_pid, Record *record);

/* Fills in what `message` tells, in a record that was found by other means. */
void amd_parse_message(Record *record);
