dutprof_library(perf PACKAGES libzstd LINKS stream)
