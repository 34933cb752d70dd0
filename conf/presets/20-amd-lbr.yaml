# RETIRED_TAKEN_BRANCH_INSTRUCTIONS by its raw code, since perf may be built without libpfm.
# Source: the kernel's autofdo.rst.
description: AMD's LbrExtV2, from Zen 4 on
detect: grep -qw amd_lbr_v2 /proc/cpuinfo
args: [-a, -e, rc4, -c, 500009, -b]
