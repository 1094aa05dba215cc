# What is installed beside the program, and the packages that hold it all.
# The units name programs without a path, which systemd looks for below /usr and /usr/local.
install(DIRECTORY systemd/ DESTINATION lib/systemd/system FILES_MATCHING PATTERN *.service PATTERN *.target)
install(PROGRAMS systemd/space-setup DESTINATION bin)
install(FILES prometheus/alerts.yaml DESTINATION share/space)
install(FILES completions/space DESTINATION share/bash-completion/completions)
install(FILES completions/space.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh reads vendor-completions below /usr, and site-functions below /usr/local. The prefix is known only when
# it is installed, and CPack puts a folder of its own before it.
install(CODE "set(zsh_completions \"${CMAKE_CURRENT_SOURCE_DIR}/completions/_space\")")
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr/?$")
    set(zsh_folder vendor-completions)
  endif()
  file(INSTALL DESTINATION "${CMAKE_INSTALL_PREFIX}/share/zsh/${zsh_folder}" TYPE FILE FILES "${zsh_completions}")
]])

# The manual and what it links to, laid out as in the repository.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/space)
install(DIRECTORY kubernetes prometheus DESTINATION share/doc/space/deploy FILES_MATCHING PATTERN *.yaml)
install(FILES Containerfile DESTINATION share/doc/space/deploy)
# By name, since an example that was run in its folder leaves tokens and plans there.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/space
        FILES_MATCHING PATTERN *.yaml PATTERN *.yml PATTERN *.html PATTERN README.md PATTERN motd PATTERN .gitignore
        PATTERN .git EXCLUDE PATTERN .venv EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/space
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE
        FILES_MATCHING PATTERN *.sh PATTERN *.py PATTERN .git EXCLUDE PATTERN .venv EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/SECURITY.md DESTINATION share/doc/space)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/space RENAME copyright)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_PACKAGE_CONTACT "The space maintainers <maintainers@example.com>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fleets of microVM sandboxes, declared in YAML")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/package_modes.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/package_owners.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "btrfs-progs, ca-certificates, e2fsprogs, nftables, qemu-system-x86")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "debian-archive-keyring, git, mmdebstrap, postgresql, sudo")
configure_file(debian/postinst postrm COPYONLY)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm
                                       ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst ${CMAKE_CURRENT_BINARY_DIR}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
