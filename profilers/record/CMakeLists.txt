dutprof_library(record LINKS device perf convert)
