dutprof_library(report LINKS run page)
