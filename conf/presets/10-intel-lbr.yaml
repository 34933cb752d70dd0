# BR_INST_RETIRED.NEAR_TAKEN with the Last Branch Record. Source: the kernel's autofdo.rst, and
# the period that ChromeOS uses.
description: Intel's Last Branch Record
detect: >
  grep -q GenuineIntel /proc/cpuinfo &&
  grep -qs '^[1-9]' /sys/bus/event_source/devices/cpu*/caps/branches
args: [-a, -e, r20c4, -c, 200003, -b]
