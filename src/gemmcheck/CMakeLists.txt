# The checker's modules, each after those that it depends on.
foreach(module support expression formats case import plan search check json impl device worker results
    triage report fuzz session bench infer probe cli)
  add_subdirectory(${module})
endforeach()
