// CLGEMM_LOG=FILE appends each accepted call to FILE, as a case line that gemmcheck reads.
#pragma once

#include <clgemm.h>

namespace clgemm {

// Does nothing without the variable. Threads and processes may share the file.
void log_call(const clgemm_problem& problem);

}  // namespace clgemm
