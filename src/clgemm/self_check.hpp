// The first-use check of the paths that use matrix units. They rely on inline PTX or a
// vendor extension, which no conformance test covers, so a program must first reproduce an exact
// product.
#pragma once

#include "kernel.hpp"

namespace clgemm {

// Whether the device's compiler accepts inline PTX at all. The result is cached for the process.
// With a null `context`, it creates one if there is no result yet.
EnqueueResult check_inline_ptx(cl_device_id device, cl_context context);

// Runs `kernel`, the program of `path` for `orders`, on small integers, once with aligned
// operands and once with misaligned ones, scalars and a conjugate, and compares C bit for bit. It
// uses a queue of its own in the context of `handles`, so it neither waits for nor reorders the
// caller's commands.
EnqueueResult run_self_check(const KernelPath& path, MajorOrders orders, Kernel& kernel,
                             const QueueHandles& handles);

}  // namespace clgemm
