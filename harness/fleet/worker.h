/* A forked process that works on one device, and the lines to it. */
#pragma once

#include "harness/fleet/inventory.h"

#include <sys/types.h>

/* The first byte of a packet from a worker. Below these, it is the LogLevel of a message. */
enum { PACKET_STATUS = 's', PACKET_FAILURE = 'f', PACKET_WAITING = 'w' };
enum { LARGEST_PACKET = 32768 };

enum { LINE_OUT, LINE_ERR, LINE_PACKETS, LINE_COUNT };

/* Returns the worker's exit code. `cores` is its share of the host. */
typedef int (*Work)(const Member *member, int cores, const Context *ctx, void *data,
                    GError **error);

/*
 * Like fork(), with the parent's ends of the lines in `lines`. The child dies with its parent, and
 * its messages and standard streams lead there.
 */
pid_t worker_fork(int lines[LINE_COUNT], GError **error);

/* In the child: does the work and exits. */
G_NORETURN void worker_run(Work work, const Member *member, int cores, void *data);

/*
 * Waits until every running worker has come here or ended, but for a few seconds at most. Outside
 * a worker it returns at once.
 */
bool worker_await_others(const Context *ctx, GError **error);
