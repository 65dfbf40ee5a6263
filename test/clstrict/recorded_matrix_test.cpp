// Replays the instructions of h100_registers.txt, and expects the registers that the GPU returned.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>

#include "matrix_host.hpp"

namespace clstrict_test {
namespace {

constexpr int kLaneCount = 32;

using Registers = std::vector<std::uint64_t>;  // lane after lane

struct RecordedInstruction {
  std::string name;
  int register_bytes = 0;
  std::vector<Registers> operands;  // the result is last
};

std::vector<RecordedInstruction> read_recorded_instructions() {
  std::vector<RecordedInstruction> instructions;
  std::ifstream file(H100_REGISTERS_FILE);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) {
      continue;
    }
    std::istringstream words(line);
    RecordedInstruction& instruction = instructions.emplace_back();
    words >> instruction.name >> instruction.register_bytes;
    const std::size_t digit_count = 2 * static_cast<std::size_t>(instruction.register_bytes);
    for (std::string digits; words >> digits;) {
      Registers& registers = instruction.operands.emplace_back();
      for (std::size_t offset = 0; offset < digits.size(); offset += digit_count) {
        registers.push_back(std::stoull(digits.substr(offset, digit_count), nullptr, 16));
      }
    }
  }
  return instructions;
}

// Statements that execute the instruction. Operand i is in `in[i]`, and the result goes to `out`.
std::string make_replay_source(const RecordedInstruction& instruction) {
  const bool is_double = instruction.register_bytes == 8;
  const bool is_load = instruction.name.starts_with("ldmatrix");
  const int result_count = static_cast<int>(instruction.operands.back().size()) / kLaneCount;
  std::string lists = "{" + repeat_pattern("%#", result_count) + "}";
  std::string inputs;
  int next_operand = result_count;
  for (std::size_t index = 0; index + 1 < instruction.operands.size(); ++index) {
    const int count = static_cast<int>(instruction.operands[index].size()) / kLaneCount;
    const std::string list = repeat_pattern("%#", count, next_operand);
    lists += is_load ? ", [" + list + "]" : ", {" + list + "}";
    next_operand += count;
    const char* const conversion = is_double ? "\"d\"(as_double"
                                   : is_load ? "\"r\"((uint)(size_t)memory + (uint)"
                                             : "\"r\"((uint)";
    inputs +=
        (index == 0 ? "" : ", ") +
        repeat_pattern(fmt::format("{}(in{}[lane * {} + #]))", conversion, index, count), count);
  }
  return fmt::format(
      "{0} d[{1}]; asm volatile(\"{2} {3};\" : {4} : {5} : \"memory\");"
      "for (int i = 0; i < {1}; ++i) out[lane * {1} + i] = {6}(d[i]);",
      is_double ? "double" : "uint", result_count, instruction.name, lists,
      repeat_pattern(is_double ? "\"=d\"(d[#])" : "\"=r\"(d[#])", result_count), inputs,
      is_double ? "as_ulong" : "");
}

TEST(RecordedMatrix, MatchesTheRegistersOfAnH100) {
  const std::vector<RecordedInstruction> instructions = read_recorded_instructions();
  ASSERT_FALSE(instructions.empty());
  std::string source = R"(
    kernel void replay(int index, global ulong* in0, global ulong* in1, global ulong* in2,
                       global ulong* out) {
      local ushort memory[512] __attribute__((aligned(16)));
      const int lane = get_local_id(0);
      for (int i = lane; i < 512; i += 32) memory[i] = i;
      barrier(CLK_LOCAL_MEM_FENCE);)";
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    source +=
        fmt::format("\nif (index == {}) {{ {} }}", index, make_replay_source(instructions[index]));
  }
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Program program = host.build_program(source + "}");
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const auto& [name, register_bytes, operands] = instructions[index];
    const auto upload_operand = [&](std::size_t operand) {
      return host.create_buffer(operands[std::min(operand, operands.size() - 1)]);
    };
    const cl::Buffer result = host.create_buffer(Registers(operands.back().size()));
    EXPECT_EQ(host.launch_kernel(program, "replay", kLaneCount, kLaneCount, static_cast<int>(index),
                                 upload_operand(0), upload_operand(1), upload_operand(2), result),
              CL_SUCCESS);
    EXPECT_EQ(host.read_buffer<std::uint64_t>(result), operands.back()) << name;
  }
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

}  // namespace
}  // namespace clstrict_test
