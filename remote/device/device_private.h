/* What the files of the executor share. */
#pragma once

#include "remote/device/ssh_config.h"
#include "remote/device/transport.h"

/* What transfers have learnt about the link. Rates are bytes a second, 0 until measured. */
typedef struct {
    bool surveyed;
    bool has_fast_cksum, has_md5sum, has_sha256sum, has_zstd, has_gzip;
    double plain_rate, packed_rate;
} Wire;

struct Device {
    const DeviceSpec *spec;
    SshConfig *ssh; /* NULL for the local device */
    Endpoint endpoint;
    Transport *transport;  /* NULL while not connected */
    GPtrArray *processes;  /* those that have a channel */
    double connected_at;   /* 0 before the first connection */
    double troubled_since; /* when the current spell of dropped links began, or 0 */
    Wire wire;
};

/* Closes the connection. Unfinished processes fail with ERROR_LINK. */
void device_disconnect(Device *device);

/* Takes the process's channel away, before its transport goes. */
void process_detach(Process *process);
