foreach(module expression formats case import plan search check impl device worker triage report
    fuzz session bench probe infer cli)
  add_subdirectory(${module})
endforeach()
