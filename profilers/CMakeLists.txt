add_library(collectors STATIC collectors.c)
target_link_libraries(collectors PUBLIC device gather)
