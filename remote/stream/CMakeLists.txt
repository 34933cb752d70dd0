dutprof_library(stream PACKAGES libcrypto LINKS core)
