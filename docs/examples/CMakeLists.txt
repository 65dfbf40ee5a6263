add_library(example-plugin MODULE plugin.c)
target_link_libraries(example-plugin PRIVATE gemmcheck::plugin)

add_library(example-integer-plugin MODULE integer_plugin.c)
target_link_libraries(example-integer-plugin PRIVATE gemmcheck::plugin)

add_library(example-host-plugin MODULE host_plugin.c)
target_link_libraries(example-host-plugin PRIVATE gemmcheck::plugin)

add_executable(example-multiply multiply.c)
target_link_libraries(example-multiply PRIVATE clgemm::clgemm)
