dutprof_library(doctor LINKS plan)
