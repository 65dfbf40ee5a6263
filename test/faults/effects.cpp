#include "effects.hpp"

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "chain.hpp"

namespace faults {
namespace {

constexpr const char* kSource =
#include "effects.cl.inc"
    ;

// Much longer than the latency of starting a read or another kernel on a loaded machine.
constexpr std::chrono::milliseconds kDelay{250};

struct ProgramCache {
  std::mutex mutex;
  std::map<cl_context, cl::Program> by_context;
};

// Never destroyed: at exit the OpenCL runtime may already be gone.
ProgramCache& get_program_cache() {
  static auto* const instance = new ProgramCache;
  return *instance;
}

cl::Program get_or_build_program(const cl::Context& context) {
  const std::scoped_lock lock(get_program_cache().mutex);
  cl::Program& program = get_program_cache().by_context[context()];
  if (program() == nullptr) {
    program = cl::Program(context, kSource, true);
  }
  return program;
}

template <typename... Arguments>
void launch_kernel(CommandChain& chain, const char* name, const Arguments&... arguments) {
  cl::KernelFunctor<Arguments...> kernel(get_or_build_program(chain.get_context()), name);
  const cl::NDRange single_item(1);
  chain.append_command(kernel(
      cl::EnqueueArgs(chain.queue, chain.pending_events, single_item, single_item), arguments...));
}

void copy_operand(const GemmCall& call, OperandRole role, const MatrixArgument& to,
                  ElementTransform transform, cl_uint bit_count) {
  const SizeType component_count = call.is_complex() ? 2 : 1;
  const auto make_addressing = [component_count](const MatrixArgument& matrix) {
    return cl_ulong4{{matrix.offset * component_count, matrix.ld * component_count,
                      matrix.stride * component_count, 0}};
  };
  const MatrixArgument& from = call.get_matrix(role);
  launch_kernel(*call.chain, "copy", cl::Buffer(from.buffer, true), make_addressing(from),
                cl::Buffer(to.buffer, true), make_addressing(to),
                cl_ulong4{{call.get_line_length(role) * component_count, call.get_line_count(role),
                           call.batch, 0}},
                static_cast<cl_uint>(call.get_component_bytes()), static_cast<cl_uint>(transform),
                bit_count);
}

void launch_range_kernel(const char* kernel, const GemmCall& call, OperandRole role, SizeType first,
                         SizeType last) {
  launch_kernel(*call.chain, kernel, cl::Buffer(call.get_matrix(role).buffer, true),
                static_cast<cl_long>(first * call.get_element_bytes()),
                static_cast<cl_long>(last * call.get_element_bytes()));
}

clgemm_matrix to_clgemm(const MatrixArgument& matrix) {
  const auto transpose = std::string_view("ntc").find(matrix.transpose);
  return {matrix.buffer, matrix.offset, matrix.ld, static_cast<clgemm_transpose>(transpose),
          matrix.stride};
}

}  // namespace

clgemm_type to_clgemm(char type) {
  return static_cast<clgemm_type>(std::string_view("sdczh").find(type));
}

void run_clgemm(const GemmCall& call) {
  const clgemm_problem problem{.type = to_clgemm(call.type),
                               .layout = CLGEMM_COLUMN_MAJOR,
                               .m = call.m,
                               .n = call.n,
                               .k = call.k,
                               .alpha = {call.alpha.real(), call.alpha.imag()},
                               .beta = {call.beta.real(), call.beta.imag()},
                               .a = to_clgemm(call.a),
                               .b = to_clgemm(call.b),
                               .c = to_clgemm(call.c),
                               .batch = call.batch,
                               .path = call.path};
  CommandChain& chain = *call.chain;
  std::vector<cl_event> wait_list;
  wait_list.reserve(chain.pending_events.size());
  for (const cl::Event& event : chain.pending_events) {
    wait_list.push_back(event());
  }
  cl::Event done;
  const clgemm_status status =
      clgemm_enqueue(&problem, chain.queue(), wait_list.size(), wait_list.data(), &done());
  if (status != CLGEMM_SUCCESS) {
    throw StatusError{status};
  }
  chain.append_command(done);
}

void multiply_reading_c(const GemmCall& call) {
  if (call.beta != 0.0) {
    run_clgemm(call);
    return;
  }
  copy_operand(call, OperandRole::c, call.c, ElementTransform::times_zero, 0);
  run_clgemm(call.replace_beta(1));
}

MatrixArgument allocate_scratch_matrix(const GemmCall& call, SizeType line_length,
                                       SizeType line_count) {
  const SizeType stride = line_length * line_count;
  const cl::Buffer& buffer = call.chain->scratch.emplace_back(
      call.chain->get_context(), CL_MEM_READ_WRITE, stride * call.batch * call.get_element_bytes());
  return {buffer(), 0, line_length, stride, 'n', 0, nullptr};
}

MatrixArgument pack_operand(const GemmCall& call, OperandRole role, ElementTransform transform,
                            cl_uint bit_count) {
  MatrixArgument result =
      allocate_scratch_matrix(call, call.get_line_length(role), call.get_line_count(role));
  result.transpose = call.get_matrix(role).transpose;
  copy_operand(call, role, result, transform, bit_count);
  return result;
}

void truncate_inputs(GemmCall& call, cl_uint bits) {
  call.a = pack_operand(call, OperandRole::a, ElementTransform::drop_bits, bits);
  call.b = pack_operand(call, OperandRole::b, ElementTransform::drop_bits, bits);
}

void read_and_discard(const GemmCall& call, OperandRole role, SizeType first, SizeType last) {
  launch_range_kernel("read_and_discard", call, role, first, last);
}

void write_zeros(const GemmCall& call, OperandRole role, SizeType first, SizeType last) {
  launch_range_kernel("write_zeros", call, role, first, last);
}

void insert_delay(const GemmCall& call) {
  cl::UserEvent gate(call.chain->get_context());
  call.chain->pending_events.push_back(gate);
  thread_local std::jthread timer;
  timer = std::jthread([gate]() mutable {
    std::this_thread::sleep_for(kDelay);
    gate.setStatus(CL_COMPLETE);
  });
}

void report_completion(const GemmCall& call) {
  call.chain->reported_event = call.chain->enqueue_marker();
}

void multiply_ignoring_wait_list(const GemmCall& call) {
  call.chain->pending_events.clear();
  run_clgemm(call);
  // Waiting here guarantees that the product finishes before the events of the ignored wait list.
  call.chain->last_event.wait();
}

cl_context get_context(const GemmCall& call) {
  return call.chain->get_context()();
}

bool is_out_of_order(const GemmCall& call) {
  const auto properties = call.chain->queue.getInfo<CL_QUEUE_PROPERTIES>();
  return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

void release_effect_programs(cl_context context) {
  const std::scoped_lock lock(get_program_cache().mutex);
  get_program_cache().by_context.erase(context);
}

}  // namespace faults
