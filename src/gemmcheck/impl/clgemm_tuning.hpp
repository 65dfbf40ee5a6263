// Writes clgemm's tuning files, for --override and for `gemmcheck tune`.
#pragma once

#include <CL/cl.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "case/parameters.hpp"

namespace gemmcheck {

// Applies `parameters` to clgemm on `device`. Throws an InputError if clgemm rejects them.
void load_clgemm_tuning(cl_device_id device, std::span<const TunableParameter> parameters);

// Merges `parameters`, with `best_overrides` applied, into a tuning file. Preserves the file's
// comments, its other devices, and every path that both arguments leave at its defaults.
void save_clgemm_tuning(const std::string& file, std::string_view device,
                        std::vector<TunableParameter> parameters,
                        std::span<const std::string> best_overrides);

// For a strict device, which checks a run whose tuning was made for another device. Selects the
// default parameters if the file in CLGEMM_TUNING has no section for `device`.
void ignore_foreign_clgemm_tuning(cl_device_id device);

}  // namespace gemmcheck
