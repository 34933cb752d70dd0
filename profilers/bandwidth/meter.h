/* A measurement on a device. perf runs as a job, so a dropped link costs no interval. */
#pragma once

#include "profilers/bandwidth/report.h"
#include "remote/device/device.h"

/* Measures for --time, or until it is cancelled, and leaves nothing on the device. */
bool bw_measure(Device *device, const BwSettings *settings, BwReport *report, const Context *ctx,
                GError **error);

/* The same in steps, for a caller that runs other things meanwhile. */
typedef struct BwMeter BwMeter;

/* Finds the counters. `job_folder` is on the device. The rest is borrowed. */
BwMeter *bw_meter_new(Device *device, const BwSettings *settings, const char *job_folder,
                      BwReport *report, const Context *ctx, GError **error);

/* Starts the job, unless that was done before, and gives perf a moment to count or to fail. */
bool bw_meter_start(BwMeter *meter, double time_limit, const Context *ctx, GError **error);

/* Stops the job, which another BwMeter may have started, and reports all its intervals. */
bool bw_meter_finish(BwMeter *meter, const Context *ctx, GError **error);

/* The device's uptime at the report's time 0. */
double bw_meter_origin(const BwMeter *meter);

void bw_meter_free(BwMeter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BwMeter, bw_meter_free)
