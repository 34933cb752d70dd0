dutprof_library(plan LINKS record publish collectors)
