// The address operand of a PTX instruction.
#pragma once

#include <cstdint>
#include <string>

#include "instructions/ptx_statement.hpp"

namespace clstrict {

class PtxAddress {
 public:
  // `state_space` is the instruction's modifier, such as "shared", or empty for a generic address.
  PtxAddress(const PtxStatement& statement, std::size_t operand_index,
             std::string_view state_space);

  // Returns a tagged pointer. It reports a finding if that is in another state space.
  std::uint64_t resolve_pointer(const LaneState& lane) const;

 private:
  std::string instruction_name_;
  RegisterList terms_;
  bool is_shared_, is_global_;
};

inline constexpr std::string_view kStateSpaces = "global shared shared::cta";

}  // namespace clstrict
