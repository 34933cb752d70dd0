dutprof_library(store PACKAGES libcurl LINKS stream)
