# CPack runs this after it has packed. Its tarball names the builder as each file's owner, and root's tar would give
# /usr/local/bin to that user, so it is made again. Its Debian package names root already.
foreach(package IN LISTS CPACK_PACKAGE_FILES)
  if(package MATCHES "^(.*)/([^/]+)\\.tar\\.gz$")
    execute_process(COMMAND tar --create --gzip --sort=name --owner=root:0 --group=root:0 --file "${package}"
                            --directory "${CMAKE_MATCH_1}" "${CMAKE_MATCH_2}" COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()
