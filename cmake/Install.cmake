# What `cmake --install` installs, and the Debian package that `cpack` makes of it.

# Man pages and completion come from the programs' own tables of options, so they cannot fall behind.
file(GLOB reference_sources CONFIGURE_DEPENDS packaging/reference/*.cpp)
add_executable(write_reference ${reference_sources})
weft_group_by_directory(write_reference ${reference_sources})
set_target_properties(write_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(write_reference PRIVATE weft_client)
target_compile_options(write_reference PRIVATE -O0)
add_custom_command(
  OUTPUT share/man/man1/weft.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf share
  COMMAND weftd --help > generated/weftd-help.txt
  COMMAND write_reference generated/weftd-help.txt share
  DEPENDS write_reference weftd
  COMMENT "Writing the man pages and completion")
add_custom_target(reference ALL DEPENDS share/man/man1/weft.1)

install(TARGETS weft weftd DESTINATION bin)
# scripts/cross-build leaves the other platforms' agents here, and weftd finds them from its own path.
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/weft" DESTINATION lib USE_SOURCE_PERMISSIONS OPTIONAL)
install(DIRECTORY "${PROJECT_BINARY_DIR}/share/" DESTINATION share)
install(DIRECTORY schemas DESTINATION share/weft OPTIONAL)
install(FILES packaging/weftd.yml DESTINATION share/weft)
install(FILES packaging/weftd.service DESTINATION lib/systemd/system)
install(DIRECTORY docs DESTINATION share/doc/weft)
install(FILES README.md DESTINATION share/doc/weft)
# What the manual links to goes with it.
file(GLOB pages CONFIGURE_DEPENDS docs/*.md)
foreach(page IN LISTS pages)
  file(READ "${page}" text)
  string(REGEX MATCHALL "\\(\\.\\./[^)#]+\\)" links "${text}")
  list(TRANSFORM links REPLACE "^\\(\\.\\./(.*)\\)$" "\\1")
  foreach(linked IN LISTS links)
    get_filename_component(folder "${linked}" DIRECTORY)
    install(FILES "${linked}" DESTINATION "share/doc/weft/${folder}")
  endforeach()
endforeach()
install(FILES LICENSE DESTINATION share/doc/weft RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The weft authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs native build matrices under runner time caps")
set(CPACK_PACKAGE_DESCRIPTION "This package has the client and agent, weft, and the daemon with its dashboard, weftd.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, ccache")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${PROJECT_SOURCE_DIR}/packaging/debian/")
include(CPack)
