dutprof_library(publish LINKS store)
