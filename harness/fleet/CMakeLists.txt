dutprof_library(fleet LINKS run)
