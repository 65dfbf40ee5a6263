// Validates every output path before a command starts. A command overwrites only a file that is
// empty, or that has the format which the same flag writes. Devices, pipes and the program's own
// standard output are not checked for content.
#pragma once

#include "cli/arguments.hpp"

namespace gemmcheck {

// Validates the command's outputs, and then runs `command`. A command that throws an InputError
// leaves every output as it was, except a journal that has results. One that cannot run for another
// reason removes the reports of an earlier run, which CI would otherwise attribute to this run.
int run_with_outputs(const ParsedArguments& arguments, const std::function<int()>& command);

// Throws an InputError if the file is not empty. This is for files that users edit afterwards,
// whose content cannot show whether overwriting them would lose user changes.
void require_absent_or_empty(const std::string& path);

// Call the first before a case is saved, and the second after. The .npy files are byte-identical to
// NumPy's, so an extra file in `directory` stores their digests to identify them as gemmcheck's.
void remove_saved_case(const std::string& directory);
void write_saved_case_digests(const std::string& directory);

}  // namespace gemmcheck
