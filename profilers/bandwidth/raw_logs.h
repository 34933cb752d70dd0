/* --raw-logs: bw-collect.py's events and files, for the scripts that read them. */
#pragma once

#include "profilers/bandwidth/report.h"
#include "remote/device/device.h"

/* Counts once, for --time, into `folder` on the host, and reports what the logs say. */
bool bw_write_raw_logs(Device *device, const BwSettings *settings, const char *folder,
                       BwReport *report, const Context *ctx, GError **error);
