# Defines treefold::treefold: the library, with its header and DLPack's.

if(NOT TARGET treefold::treefold)
  get_filename_component(_treefold_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(treefold::treefold SHARED IMPORTED)
  set_target_properties(treefold::treefold PROPERTIES
    IMPORTED_LOCATION "${_treefold_prefix}/lib/libtreefold.so"
    IMPORTED_SONAME libtreefold.so
    INTERFACE_INCLUDE_DIRECTORIES "${_treefold_prefix}/include"
    # The library needs libstdc++, which some C compilers' linkers, such as conda's, cannot find.
    INTERFACE_LINK_OPTIONS LINKER:--allow-shlib-undefined)
  unset(_treefold_prefix)
endif()
