/* What a device has to count with. */
#pragma once

#include "profilers/bandwidth/settings.h"
#include "profilers/bandwidth/warnings.h"
#include "remote/device/device.h"

typedef struct {
    const char *name;
    int sockets;
    const char *const *aliases;
    GStrv words; /* holds the rest */
} BwPmu;

typedef struct {
    Device *device; /* borrowed */
    char *cpu, *sysfs;
    char *folder; /* where files may go; NULL if nowhere */
    bool has_perf, is_virtual;
    GArray *pmus;            /* in natural order */
    GArray *pids;            /* those of --pid that exist */
    int64_t threads, files;  /* how many run, and how many descriptors perf may open */
    char *sysfs_variable[2]; /* for Command.env */
} BwMachine;

/* Fails if --pid names only processes that do not exist. */
BwMachine *bw_machine_probe(Device *device, const BwSettings *settings, BwWarnings *warnings,
                            const Context *ctx, GError **error);

/* Sets the error for a machine with no usable memory controller, with the likeliest reason. */
void bw_machine_explain(const BwMachine *machine, GError **error);

bool bw_machine_check_perf(const BwMachine *machine, GError **error);

/* Warns if perf cannot open `events` for every thread. */
void bw_machine_check_files(const BwMachine *machine, int events, BwWarnings *warnings);

/* A path on the device for a new, private folder. The caller frees it. */
char *bw_machine_name_scratch(const BwMachine *machine, GError **error);

/* Sets the error for a perf that failed and printed `said`, with the remedy if there is one. */
void bw_machine_blame_perf(const BwMachine *machine, const char *said, GError **error);

void bw_machine_free(BwMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwMachine, bw_machine_free)
