space_script_test("soak: each check of a process fails on a leak" soak.checks_test $<TARGET_FILE:space> processes)
space_script_test("soak: slow: each check of the machine fails on a leak" soak.checks_test $<TARGET_FILE:space> things)
# These walk glibc's heap, which a sanitizer replaces.
if(NOT SPACE_SANITIZER)
  space_script_test("soak: slow: a minute of work and kills leaks nothing"
                    soak.soak --program $<TARGET_FILE:space> 1)
  space_script_test("soak: slow: 3,000 claims leave no memory in use, and little resident"
                    soak.cycles_test $<TARGET_FILE:space>)
endif()
