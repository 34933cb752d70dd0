# Source: BOLT's guide to profiling.
description: Arm's Branch Record Buffer Extension
detect: grep -qs '^[1-9]' /sys/bus/event_source/devices/arm*/caps/branches
args: [-a, -e, "cycles:u", -j, "any,u"]
