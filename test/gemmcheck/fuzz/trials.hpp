// Helpers that build trials and run them on the CPU reference.
#pragma once

#include <fmt/core.h>

#include <string>

#include "check/compare.hpp"
#include "fuzz/generate.hpp"
#include "fuzz/replay.hpp"
#include "harness/capabilities.hpp"
#include "impl/kernel/description.hpp"

namespace gemmcheck::fuzz {

using test::make_full_capabilities;

// Returns the capabilities of a library with the BLAS types, followed by those of kernels with
// mixed types, blocks and epilogues that accept every argument.
inline std::vector<Capabilities> make_capability_sets() {
  std::vector<Capabilities> capability_sets{make_full_capabilities()};
  for (const std::string type :
       {"bf16", "h:s:s", "s:h:h", "bf16:d:s", "i8:i8:i32", "i8:s:h", "q4_0:s:s", "h:q8_0:h",
        "q4_0:q8_0:s", "q5_1:s:s", "iq4_nl:q8_1:s", "e4m3:e5m2:s"}) {
    for (const std::string epilogue : {"", "bias = m\nactivation = relu", "bias = n"}) {
      const std::string text = fmt::format(
          "source = k.cl\nlayout = col, row\ntransa = n, t\ntransb = n, t\ntype = {}\n{}\n"
          "launch = k(a, b, c, {}layout, transa, transb, m, n, k, alpha, beta, lda, ldb, ldc, "
          "offa, "
          "offb, offc, batch, stridea, strideb, stridec) global(1)",
          type, epilogue, epilogue.empty() ? "" : "bias, ");
      capability_sets.push_back(read_description({"k.ini", text}).capabilities);
    }
  }
  return capability_sets;
}

// `steps` are JSON objects, separated by commas.
inline std::string make_replay_text(const std::string& base, const std::string& steps) {
  return R"({"format": "gemmcheck-fuzz", "version": 1, "base": ")" + base + R"(", "steps": [)" +
         steps + "]}";
}

inline FuzzTrial parse_trial(const std::string& base, const std::string& steps) {
  return parse_replay({"trial", make_replay_text(base, steps)});
}

// Each call loads from and stores to the buffers in the element type, so reading poison or storing
// an unrepresentable value makes the result incorrect.
inline Verdict run_on_reference(const GemmWorkload& workload) {
  std::vector<HostBuffer> buffers = workload.buffers;
  for (const WorkloadCall& call : workload.calls) {
    const auto load = [&](OperandRole role) {
      return buffers[call.buffers[role]].load_matrix(get_geometry(call, role));
    };
    GemmValues values{
        call.alpha,           call.beta,
        load(OperandRole::a), load(OperandRole::b),
        load(OperandRole::c), call.bias == BiasMode::none ? DenseMatrix() : load(OperandRole::bias),
        call.activation};
    values.set_matrix_mapping({call, workload.options});
    buffers[call.buffers[OperandRole::c]].store_matrix(get_geometry(call, OperandRole::c),
                                                       compute_reference(values));
  }
  return verify_result(workload, buffers,
                       {workload.logical_call.type.c_format, workload.logical_call.type.c_format});
}

}  // namespace gemmcheck::fuzz
