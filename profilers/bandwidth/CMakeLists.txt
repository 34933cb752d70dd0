dutprof_library(bandwidth LINKS device page m)
