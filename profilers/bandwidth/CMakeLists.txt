dutprof_library(bandwidth LINKS device logs page m)
