/* The SSH transport, and the parts that make it up. */
#pragma once

#include "remote/device/ssh_config.h"
#include "remote/device/transport.h"

#include <libssh/libssh.h>

/* A peer that stays silent for `link_timeout` seconds counts as gone. */
Transport *ssh_transport_connect(const SshConfig *config, double link_timeout, const Context *ctx,
                                 GError **error);

/* Runs the handshake on a non-blocking session that has its stream: host key, then our key. */
bool ssh_login(ssh_session session, const SshConfig *config, const Context *ctx, GError **error);

bool ssh_check_host_key(ssh_session session, const SshConfig *config, GError **error);
