dutprof_library(gather LINKS tar logs device store)
