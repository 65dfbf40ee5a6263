gemmcheck_module(support
  SOURCES channel.cpp file.cpp interrupt.cpp scanner.cpp strings.cpp text_file.cpp enum_names.cpp
          temporary_directory.cpp
  PUBLIC fmt::fmt
  PRIVATE Boost::headers xxhash)
