# Works without a PMU, as in most virtual machines. An odd rate avoids beating with periodic work.
description: timer sampling, with no branch stacks
detect: "true"
args: [-a, -e, cpu-clock, -F, 3989]
