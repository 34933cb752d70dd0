/* GPU faults, grouped when they differ only in addresses and nodes, with what threads were doing.
 */
#pragma once

#include "profilers/logs/threads.h"

typedef struct Faults Faults;

/* `threads` is borrowed. */
Faults *faults_new(const Threads *threads);

/* `reporter` is whoever wrote the line, as far as is known. */
void faults_take(Faults *faults, const Thread *reporter, Slice message, int64_t line);

/* Sets `fault_count` and `faults`. */
void faults_report(const Faults *faults, json_t *result);

void faults_free(Faults *faults);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Faults, faults_free)
