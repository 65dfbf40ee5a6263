// ggml's test-backend-ops prints its built-in tests, and those that it reads from a file, as:
//
//   MUL_MAT(type_a=f16,type_b=f32,m=20,n=7,k=48,bs=[3,2],nr=[1,1],per=[0,1,2,3],k_v=0,o=1): OK
//   MUL_MAT(type=f32,ne=[20,7,1,1],op_params=[],sources=f16[48,20,1,1],f32[48,7,1,1]): OK
//
// k is contiguous in both operands. A has bs matrices, each broadcast over nr matrices of B. `per`
// is the order of the dimensions in memory, and a nonzero k_v is both lds. Its table, CSV and SQL
// outputs have the operation and the parameters in two cells.
//
//   MUL_MAT_ID(type_a=q4_0,type_b=f32,n_mats=8,n_used=2,b=0,m=64,n=5,k=256): OK
//
// multiplies each of n tokens by n_used of the n_mats experts. With b=1, they share one vector of
// B.
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

#include "import/logs/log.hpp"
#include "import/logs/tensor.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// ggml has four dimensions, and counts them from the innermost.
constexpr std::size_t kGgmlRank = 4;
constexpr std::array<std::size_t, kGgmlRank> kContiguousOrder{3, 2, 1, 0};

class GgmlParameters {
 public:
  explicit GgmlParameters(std::string_view text) {
    std::string_view* value = nullptr;
    for (const std::string_view item : split_string(text, ',')) {
      if (const std::size_t equals = item.find('='); equals != item.npos) {
        value = &(values_[item.substr(0, equals)] = item.substr(equals + 1));
      } else if (value != nullptr) {
        *value = {value->begin(), item.end()};
      }
    }
  }

  // `default_value` covers parameters that older ggml versions lack.
  std::string_view extract_parameter(std::string_view key, std::string_view default_value = "") {
    const auto node = values_.extract(key);
    return node ? node.mapped() : default_value;
  }

  void reject_remaining(ExternalCall& call) const {
    for (const auto& [key, value] : values_) {
      call.mark_skipped(value == "0" ? ""
                                     : fmt::format("gemmcheck cannot test {}", quote_text(key)));
    }
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

// The numbers in the first brackets of the text.
std::vector<Index> parse_bracketed_list(std::string_view text, std::size_t count) {
  text = text.substr(0, text.find(']'));
  std::vector<Index> numbers = parse_integer_list(text.substr(text.find('[') + 1), ',');
  if (numbers.size() != count || std::ranges::max(numbers) > INT32_MAX) {
    throw InputError(
        fmt::format("{} is not a list of {} sizes up to 2^31 - 1", quote_text(text), count));
  }
  return numbers;
}

// "f16[48,20,1,1]", followed by the byte strides "nb[2,128,2560,2560]" if it is not contiguous.
TensorDescriptor parse_source_tensor(std::string_view text, std::string_view key,
                                     ExternalCall& call) {
  const std::string_view type = text.substr(0, text.find('['));
  call.set_key_value(key, type);
  TensorDescriptor tensor{parse_bracketed_list(text, kGgmlRank), {}};
  tensor.strides = compute_dense_strides(tensor.sizes, kContiguousOrder);
  if (const std::size_t offset = text.find("]nb[");
      offset != text.npos && call.get_skip_reason().empty()) {
    const NumberFormat& format = get_format_info(parse_format(type));
    tensor.strides = parse_bracketed_list(text.substr(offset + 1), kGgmlRank);
    for (Index& stride : tensor.strides) {
      call.mark_skipped(stride % format.block_bytes == 0
                            ? ""
                            : "a byte stride is not a multiple of the element size");
      stride = stride / format.block_bytes * format.block_length;
    }
    tensor.strides[0] /= format.block_length;
  }
  return tensor;
}

// A, B and, for a MUL_MAT_ID, the ids.
using GgmlOperands = std::vector<TensorDescriptor>;

GgmlOperands parse_source_operands(GgmlParameters& parameters, bool has_ids, ExternalCall& call) {
  std::vector<std::string> sources;
  const std::string list_text(parameters.extract_parameter("sources"));
  boost::iter_split(sources, list_text, boost::first_finder("],"));
  if (sources.size() != (has_ids ? 3 : 2)) {
    throw InputError(has_ids ? "a MUL_MAT_ID needs three sources" : "a MUL_MAT needs two sources");
  }
  // The operation's only parameter is the precision of its accumulator.
  if (const auto list = parameters.extract_parameter("op_params");
      list != "[]" && (!list.starts_with("[0:") || list.contains(','))) {
    call.mark_skipped("gemmcheck cannot test 'op_params'");
  }
  parameters.extract_parameter("ne");  // the sizes of C, which are derived from those of A and B
  GgmlOperands operands{parse_source_tensor(sources[0], "a_type", call),
                        parse_source_tensor(sources[1], "b_type", call)};
  if (has_ids) {
    operands.push_back({parse_bracketed_list(sources[2], kGgmlRank), {}});
  }
  return operands;
}

GgmlOperands parse_test_operands(GgmlParameters& parameters, bool has_ids, ExternalCall& call) {
  call.set_key_value("a_type", parameters.extract_parameter("type_a"));
  call.set_key_value("b_type", parameters.extract_parameter("type_b"));
  const auto extract_integer = [&](std::string_view key, std::string_view default_value = "") {
    return add_error_context(
        [&] { return parse_integer(parameters.extract_parameter(key, default_value)); }, "{}", key);
  };
  const Index k = extract_integer("k");
  parameters.extract_parameter("o");  // the test's repeat count
  if (has_ids) {
    const Index m = extract_integer("m");
    const Index stored_m = std::max(m, extract_integer("m_v", "0"));
    const Index expert_count = extract_integer("n_mats");
    const Index used_count = extract_integer("n_used");
    const std::vector<Index> b{k, extract_integer("b") == 0 ? used_count : 1, extract_integer("n"),
                               1};
    return {{{k, m, expert_count, 1},
             compute_dense_strides({k, stored_m, expert_count, 1}, kContiguousOrder)},
            {b, compute_dense_strides(b, kContiguousOrder)},
            {{used_count, b[2], 1, 1}, {}}};
  }
  const Index stored_k = std::max(k, extract_integer("k_v", "0"));
  const std::vector<Index> bs =
      parse_bracketed_list(parameters.extract_parameter("bs", "[1,1]"), 2);
  const std::vector<Index> nr =
      parse_bracketed_list(parameters.extract_parameter("nr", "[1,1]"), 2);
  const std::vector<Index> per =
      parse_bracketed_list(parameters.extract_parameter("per", "[0,1,2,3]"), kGgmlRank);
  const std::vector<std::size_t> order(per.rbegin(), per.rend());
  if (!std::ranges::is_permutation(order, kContiguousOrder)) {
    throw InputError(
        fmt::format("per=[{}] is not a permutation of [0,1,2,3]", join_strings(per, ",")));
  }
  const auto make_operand = [&](Index extent, Index inner, Index outer) {
    return TensorDescriptor{{k, extent, inner, outer},
                            compute_dense_strides({stored_k, extent, inner, outer}, order)};
  };
  return {make_operand(extract_integer("m"), bs[0], bs[1]),
          make_operand(extract_integer("n"), bs[0] * nr[0], bs[1] * nr[1])};
}

// Each product is one expert times one column: batch counts a token's experts, and batch2 the
// tokens.
void set_expert_arguments(const TensorDescriptor& a, const TensorDescriptor& b,
                          const TensorDescriptor& ids, ExternalCall& call) {
  const Index m = a.sizes[1];
  const Index used_count = ids.sizes[0];
  if (a.sizes[0] != b.sizes[0] || a.sizes[2] == 0 || a.sizes[3] != 1 || b.sizes[3] != 1 ||
      b.sizes[2] != ids.sizes[1] || (b.sizes[1] != 1 && b.sizes[1] != used_count)) {
    throw InputError("the operand sizes are incompatible for a MUL_MAT_ID");
  }
  call.mark_skipped(a.strides[0] == 1 && b.strides[0] == 1 ? ""
                                                           : "k is not contiguous in an operand");
  for (const auto& [key, text] : {std::pair{"layout", "col"},
                                  {"transa", "t"},
                                  {"transb", "n"},
                                  {"n", "1"},
                                  {"alpha", "1"},
                                  {"beta", "0"}}) {
    call.set_key_value(key, text);
  }
  for (const auto& [key, value] : {std::pair{"m", m},
                                   {"k", a.sizes[0]},
                                   {"lda", a.strides[1]},
                                   {"experts", a.sizes[2]},
                                   {"batch", used_count},
                                   {"batch2", b.sizes[2]},
                                   {"stridea", a.strides[2]},
                                   {"strideb", b.sizes[1] == used_count ? b.strides[1] : 0},
                                   {"strideb2", b.strides[2]},
                                   {"stridec", m},
                                   {"stridec2", multiply_checked(m, used_count)}}) {
    call.set_key_value(key, value);
  }
}

}  // namespace

bool read_ggml_test(std::string_view text, ExternalCall& call) {
  const std::string_view operation = text.substr(0, text.find_first_of("(|\"', "));
  text.remove_prefix(std::min(text.find_first_not_of("(|\"', ", operation.size()), text.size()));
  if (!text.starts_with("type") && !text.starts_with("name=")) {
    return false;
  }
  // The name of a test may contain any characters.
  text.remove_prefix(text.starts_with("name=") ? text.find(",type=") + 1 : 0);
  const std::string_view list = text.substr(0, text.find_first_of(")|\"' "));
  call.set_key_value(kIgnoredKey, list);  // so that distinct skipped calls are not deduplicated
  const bool has_ids = operation == "MUL_MAT_ID";
  if (operation != "MUL_MAT" && !has_ids) {
    throw InputError("the operation is not MUL_MAT or MUL_MAT_ID");
  }
  if (list.size() == text.size()) {
    throw InputError("the line is truncated");
  }
  GgmlParameters parameters(list);
  call.set_key_value("c_type", parameters.extract_parameter("type", "f32"));
  const GgmlOperands operands = list.starts_with("type_a=")
                                    ? parse_test_operands(parameters, has_ids, call)
                                    : parse_source_operands(parameters, has_ids, call);
  parameters.reject_remaining(call);
  const TensorDescriptor& a = operands[0];
  const TensorDescriptor& b = operands[1];
  if (has_ids) {
    set_expert_arguments(a, b, operands[2], call);
    return true;
  }
  const Index inner = a.sizes[2];
  const Index outer = a.sizes[3];
  if (a.sizes[0] != b.sizes[0] || inner == 0 || outer == 0 || b.sizes[2] % inner != 0 ||
      b.sizes[3] % outer != 0) {
    throw InputError("the operand sizes are incompatible for a matrix product");
  }
  // Each dimension of the batch is split in two: the matrices of A, and those of B that share one.
  const auto split_batch_dimensions = [&](const TensorDescriptor& tensor,
                                          std::size_t row_dimension) {
    const auto& [sizes, strides] = tensor;
    return TensorDescriptor{{outer, sizes[3] / outer, inner, sizes[2] / inner, sizes[row_dimension],
                             sizes[1 - row_dimension]},
                            {multiply_checked(strides[3], sizes[3] / outer), strides[3],
                             multiply_checked(strides[2], sizes[2] / inner), strides[2],
                             strides[row_dimension], strides[1 - row_dimension]}};
  };
  const std::vector<Index> c{a.sizes[1], b.sizes[1], b.sizes[2], b.sizes[3]};
  set_gemm_arguments(split_batch_dimensions(a, 1), split_batch_dimensions(b, 0),
                     split_batch_dimensions({c, compute_dense_strides(c, kContiguousOrder)}, 0),
                     MatrixLayout::col, call);
  return true;
}

}  // namespace gemmcheck
