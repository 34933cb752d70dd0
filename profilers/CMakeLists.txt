add_library(collectors STATIC collectors.c)
target_link_libraries(collectors PUBLIC bandwidth device gather)
