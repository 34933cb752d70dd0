/* One device's run, from the plan to the published profile. */
#pragma once

#include "harness/plan/plan.h"

typedef enum { LEASE_OWN, LEASE_EXTERNAL } LeaseMode;

typedef struct {
    LeaseMode lease;
    double lease_wait, lease_ttl;
    int64_t threads;
    bool keep;
    /* May refuse where the run would publish, once that is known and before setup. May be NULL. */
    bool (*claim_destination)(const Destination *destination, const Context *ctx, GError **error);
} RunSettings;

typedef struct DeviceRun DeviceRun;

/* Starts or resumes the run in `folder`. The rest is borrowed; the device need not be connected. */
DeviceRun *device_run_open(Plan *plan, Device *device, const char *folder,
                           const RunSettings *settings, GError **error);

/* Whatever the outcome, the journal holds it afterwards. */
bool device_run_execute(DeviceRun *run, const Context *ctx, GError **error);

void device_run_free(DeviceRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeviceRun, device_run_free)
