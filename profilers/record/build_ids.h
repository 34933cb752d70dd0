/* The build ids of a recording's binaries, read on the device from where perf would read them. */
#pragma once

#include "profilers/perf/summary.h"
#include "remote/device/device.h"

/* Gives each ProfileBinary that lacks a build id the one that it has now, if any. */
bool build_ids_read(Device *device, const char *perf, const GPtrArray *binaries, const Context *ctx,
                    GError **error);
