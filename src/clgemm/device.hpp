// The device properties that path selection and launch planning depend on. They are a value, so
// both can be tested without the device.
#pragma once

#include <CL/cl.h>

#include <cstddef>

namespace clgemm {

struct DeviceTraits {
  bool is_cpu;
  bool has_double;
  std::size_t vector_floats;   // in a native vector
  std::size_t compute_units;   // each runs complete work-groups
  std::size_t max_group_size;  // along dimension 0
  std::size_t local_bytes;
  bool is_intel = false;
  bool is_simulator = false;  // Oclgrind, which reports both the CPU and the GPU type
  // Mesa's llvmpipe, which silently exits every loop after a work-item's 65,535th iteration.
  bool has_loop_limit = false;
  bool is_pocl = false;                // see kMaxPoclGroups in kernel.cpp
  std::size_t compute_capability = 0;  // NVIDIA's, such as 86 for sm_86; 0 on other devices
  // Whether the device may run mma.sync and cp.async as inline PTX, subject to self_check.hpp.
  bool has_mma_sync = false;
  std::size_t global_bytes = 0;
  std::size_t dpas_sub_group_size = 0;  // that Intel's matrix units require; 0 without them
};

DeviceTraits query_device(cl_device_id id);

}  // namespace clgemm
