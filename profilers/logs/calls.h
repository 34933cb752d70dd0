/* Pairs one thread's calls with their returns. */
#pragma once

#include "profilers/logs/amd.h"

typedef struct {
    char name[64];
    char arguments[192];
    char status[48];     /* "" unless it returned */
    int64_t line;        /* of the call; of the return if the log lacks the call */
    int64_t return_line; /* 0 unless it returned */
    int64_t start, end;  /* NO_TIME where unknown */
    int64_t ordinal;     /* among its thread's calls */
    unsigned marks;      /* those of its two lines together */
} Call;

/* Told of each call that is over. Some are over without a return in the log. */
typedef void (*CallHandler)(void *data, const Call *call);

/* Starts zeroed. */
typedef struct {
    Call **open; /* oldest first; past `open_count`, spare ones or NULL */
    size_t open_count, capacity;
    Call *ended; /* the latest one, or NULL */
    int64_t count;
} Calls;

/* Follows a record, and ignores it unless it is a call or a return. `marks` are the caller's. */
void calls_take(Calls *calls, const Record *record, int64_t line, unsigned marks,
                CallHandler handler, void *data);

/* The call that the thread's latest lines were about; NULL if it has made none. */
const Call *calls_last(const Calls *calls);

void calls_clear(Calls *calls);

bool call_failed(const Call *call);

/* -1 if unknown. */
int64_t call_duration(const Call *call);
