// PTX's loads, stores, asynchronous copies and barriers.
#include <cstring>

#include "instructions/ptx_address.hpp"
#include "instructions/ptx_decoder.hpp"
#include "runtime/segments.hpp"
#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr std::size_t kMaxAccessBytes = 32;

void skip_cache_hints(PtxStatement& statement) {
  while (statement.take_flag(
      "nc ca cg cs lu cv wb wt L1 L2 L1::evict_normal L1::evict_unchanged L1::evict_first "
      "L1::evict_last L1::no_allocate L2::evict_normal L2::evict_last L2::64B L2::128B L2::256B")) {
  }
}

LaneOperation decode_load_or_store(PtxStatement& statement, std::string_view opcode) {
  const bool is_store = opcode == "st";
  skip_cache_hints(statement);
  statement.require_operand_count(2);
  const ElementType& type = statement.take_type();
  if (type.bit_count < 8) {
    statement.reject_instruction();
  }
  const std::string vector = statement.take_modifier("v2 v4");
  return [is_store, &type,
          values = statement.get_vector(is_store ? 1 : 0, vector.empty() ? 1 : vector[1] - '0'),
          address = PtxAddress(statement, is_store ? 0 : 1, statement.take_modifier(kStateSpaces))](
             LaneState& lane) {
    const std::size_t element_bytes = type.bit_count / 8, size = values.size() * element_bytes;
    const std::uint64_t pointer = address.resolve_pointer(lane);
    if (is_store) {
      std::array<std::byte, kMaxAccessBytes> bytes{};
      for (std::size_t index = 0; index < values.size(); ++index) {
        std::memcpy(&bytes[index * element_bytes], &lane.registers[values[index]], element_bytes);
      }
      return clstrict_write(lane.location_id, pointer, size, size, bytes.data());
    }
    const std::byte* bytes = clstrict_read(lane.location_id, pointer, size, size);
    for (std::size_t index = 0; index < values.size(); ++index) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, bytes + index * element_bytes, element_bytes);
      lane.registers[values[index]] = extend_bits(bits, type);
    }
  };
}

// cp.async [destination], [source], size, and optionally the bytes to read, or a predicate that
// tells to read none.
LaneOperation decode_copy_start(PtxStatement& statement) {
  const bool bypasses_l1 = statement.require_modifier("ca cg") == "cg";
  statement.require_modifier("shared shared::cta");
  statement.require_modifier("global");
  skip_cache_hints(statement);
  const bool has_source_size = statement.count_operands() > 3;
  statement.require_operand_count(has_source_size ? 4 : 3);
  return [bypasses_l1, destination = PtxAddress(statement, 0, "shared"),
          source = PtxAddress(statement, 1, "global"), size_register = statement.get_scalar(2),
          source_size_register = statement.get_scalar(has_source_size ? 3 : 2),
          is_predicate =
              has_source_size && statement.get_operand(3).is_predicate](LaneState& lane) {
    const std::uint32_t size = lane.registers[size_register];
    const std::uint32_t last_operand = lane.registers[source_size_register];
    const std::uint32_t source_size = is_predicate ? (~last_operand & 1) * size : last_operand;
    if (size != 16 && (bypasses_l1 || (size != 4 && size != 8))) {
      report_lane_finding(
          lane, CLSTRICT_CANNOT_RUN,
          concat_strings({"executes cp.async with a size of ", size, " bytes, which must be ",
                          bypasses_l1 ? "" : "4, 8 or ", "16"}));
      abort_launch();
    }
    if (source_size > size) {
      report_lane_finding(lane, CLSTRICT_OUT_OF_BOUNDS,
                          concat_strings({"executes cp.async with a source size of ",
                                          static_cast<std::int32_t>(source_size),
                                          " bytes, which must be from 0 to the size of ", size}));
    }
    begin_item_copy(lane.location_id, destination.resolve_pointer(lane),
                    source.resolve_pointer(lane), size, source_size);
  };
}

LaneOperation decode_async_copy(PtxStatement& statement, std::string_view) {
  statement.require_modifier("async");
  const std::string action = statement.take_modifier("commit_group wait_group wait_all");
  if (action.empty()) {
    return decode_copy_start(statement);
  }
  statement.require_operand_count(action == "wait_group" ? 1 : 0);
  if (action == "wait_group") {
    return [count = statement.get_scalar(0)](LaneState& lane) {
      wait_for_item_copies(lane.registers[count]);
    };
  }
  return [waits = action == "wait_all"](LaneState&) {
    commit_item_copies();
    if (waits) {
      wait_for_item_copies(0);
    }
  };
}

// A prefetch has no effect, and may have any address.
LaneOperation decode_prefetch(PtxStatement& statement, std::string_view) {
  statement.take_flag("global");
  skip_cache_hints(statement);
  return [](LaneState&) {};
}

// Only the barriers of a full work-group and of a full warp.
LaneOperation decode_barrier(PtxStatement& statement, std::string_view) {
  const bool is_warp = statement.take_flag("warp");
  statement.require_modifier("sync");
  statement.take_flag("aligned");
  statement.require_operand_count(1);
  return [is_warp, operand = statement.get_scalar(0)](LaneState& lane) {
    const std::uint64_t value = lane.registers[operand] & UINT32_MAX;
    if (is_warp && value != UINT32_MAX) {
      report_lane_finding(lane, CLSTRICT_CANNOT_RUN,
                          concat_strings({"executes bar.warp.sync with the member mask ", value,
                                          "; the strict device supports only a full warp"}));
      abort_launch();
    }
    clstrict_synchronize(lane.location_id, is_warp ? SyncScope::sub_group : SyncScope::work_group,
                         kBufferFences, hash_arguments({lane.operation_index, value}), 0);
  };
}

constexpr PtxOpcode kMemoryOpcodes[] = {{"ld st", decode_load_or_store},
                                        {"cp", decode_async_copy},
                                        {"prefetch", decode_prefetch},
                                        {"bar barrier", decode_barrier}};

}  // namespace

std::span<const PtxOpcode> get_memory_opcodes() {
  return kMemoryOpcodes;
}

}  // namespace clstrict
