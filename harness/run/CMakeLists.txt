dutprof_library(run LINKS plan)
