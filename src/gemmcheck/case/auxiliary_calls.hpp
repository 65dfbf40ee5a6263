// The auxiliary calls that a case's scenario makes.
#pragma once

#include <vector>

#include "case/capabilities.hpp"

namespace gemmcheck {

// Most scenarios have one auxiliary call: the same case with another seed, which fits the same
// buffers. If different calls are in flight at once, that call also has negated scalars, and two
// smaller products follow. An auxiliary call that is unsupported, or whose data could overflow the
// declared arithmetic, is replaced by the case with a seed for which it is neither.
std::vector<Case> make_auxiliary_calls(const Case& test_case, const Capabilities* capabilities);

}  // namespace gemmcheck
