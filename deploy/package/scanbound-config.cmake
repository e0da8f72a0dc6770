include("${CMAKE_CURRENT_LIST_DIR}/scanbound-targets.cmake")

# A process has one libstdc++, and the application's own may be older than the library needs.
get_filename_component(_scanbound_bundle "${CMAKE_CURRENT_LIST_DIR}/../../scanbound" ABSOLUTE)
if(EXISTS "${_scanbound_bundle}/libstdc++.so.6")
  set_property(TARGET scanbound::scanbound PROPERTY INTERFACE_LINK_LIBRARIES "${_scanbound_bundle}/libstdc++.so.6")
endif()
unset(_scanbound_bundle)
