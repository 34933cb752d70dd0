dutprof_library(convert PACKAGES libelf LINKS perf device)
