dutprof_library(logs LINKS page device)
# Loading both ends of a Slice at once, just after storing one, stalls the CPU at every line.
target_compile_options(logs PRIVATE -fno-tree-slp-vectorize)
