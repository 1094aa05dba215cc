# The modules that ship. They are copied at configure time, which a change to any of them starts again.
set(shipped ${PROJECT_BINARY_DIR}/lib/space/modules)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*)
file(REMOVE_RECURSE ${shipped})
foreach(file IN LISTS files)
  configure_file(${file} ${shipped}/${file} COPYONLY)
endforeach()
install(DIRECTORY ${shipped} DESTINATION lib/space)
