/* The calls worth a look: those that failed, those that never returned, and the slowest. */
#pragma once

#include "profilers/logs/threads.h"

typedef struct Findings Findings;

/* Keeps the `top` slowest calls. */
Findings *findings_new(size_t top);

/* Takes a call that is over. The thread must outlive the findings. */
void findings_take(Findings *findings, const Thread *thread, const Call *call);

/* Sets `failed_call_count`, `failures`, `failed_calls`, `unreturned_calls` and `slowest_calls`. */
void findings_report(Findings *findings, const Threads *threads, json_t *result);

void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)
