# The command table: each cmd_NAME.c defines CMD_NAME.
file(GLOB command_files CONFIGURE_DEPENDS cmd_*.c)
set(declarations "")
set(entries "")
foreach(file ${command_files})
  get_filename_component(name ${file} NAME_WE)
  string(TOUPPER ${name} name)
  string(APPEND declarations "extern const CliCommand ${name};\n")
  string(APPEND entries "&${name}, ")
endforeach()
file(CONFIGURE OUTPUT commands.c CONTENT "#include \"harness/cli/command.h\"
${declarations}const CliCommand *const COMMANDS[] = {${entries}NULL};\n")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(dutprof ${sources} ${CMAKE_CURRENT_BINARY_DIR}/commands.c)
get_property(libraries GLOBAL PROPERTY DUTPROF_LIBRARIES)
target_link_libraries(dutprof PRIVATE ${libraries})
set_target_properties(dutprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS dutprof)
