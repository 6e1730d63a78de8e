# CHRONOFLEET_SANITIZE is address or thread, and needs clang. tools/sanitize makes these builds.
if(CHRONOFLEET_SANITIZE STREQUAL "address")
  set(sanitizers address,undefined,float-cast-overflow,fuzzer-no-link)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
else()
  set(sanitizers ${CHRONOFLEET_SANITIZE})
endif()
add_compile_options(-O1 -gdwarf-4 -gline-tables-only -w -fno-omit-frame-pointer -fsanitize=${sanitizers}
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=${sanitizers})
# The sanitizers' own functions are in the program, not in the libraries that call them.
set(no_undefined_symbols "")
