# As amd-lbr. The kernel needs CONFIG_PERF_EVENTS_AMD_BRS. Source: the kernel's autofdo.rst.
description: AMD's Branch Sampling, on Zen 3
detect: >
  grep -qw brs /proc/cpuinfo && grep -qs '^[1-9]' /sys/bus/event_source/devices/cpu/caps/branches
args: [-a, -e, rc4, -c, 500009, -b]
