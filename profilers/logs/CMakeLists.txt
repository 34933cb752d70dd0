dutprof_library(logs LINKS page device)
