#include "infer/heuristics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <regex>

#include "infer/kernel_body.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

using SignatureArgument = KernelSignature::SignatureArgument;

// A regular expression for an argument's case-folded name, and the field that it binds to. $1 and
// $2 are the captured operand letters. A match is accepted without a question, so each pattern must
// be unambiguous.
struct NamePattern {
  const char* pattern;
  const char* binding;
};

constexpr NamePattern kIntegerPatterns[] = {
    {"(?:k?size|dim|num)?([mnk])(?:size|dim)?", "$1"},
    {"(?:ld|(?:row|col)?pitch|(?:row|col)stride)([abc])|"
     "([abc])(?:ld|step|(?:row|col)?pitch|(?:row|col)stride)",
     "ld$1$2"},
    {"off(?:set)?([abc])|([abc])off(?:set)?", "off$1$2"},
    {"(?:batch)?stride([abc])|([abc])(?:batch)?stride", "stride$1$2"},
    {"(?:is)?t(?:rans(?:posed?)?)?([ab])|([ab])trans(?:posed?)?", "trans$1$2"},
    {"layout|(?:is)?rowmajor", "layout"},
    {"(?:n|num)?batch(?:es|size|count)?", "batch"},
    {"ni|(?:n|num)?(?:(?:h|height|rows?)[ac]|[ac](?:h|height|rows)|rows|height)", "m"},
    {"nj|(?:n|num)?(?:(?:w|width|col(?:umn)?s?)[bc]|[bc](?:w|width|col(?:umn)?s)|cols|width)", "n"},
    {"nk|depth|inner(?:dim|size)?|(?:n|num)?(?:(?:w|width|col(?:umn)?s?)a|a(?:w|width|col(?:umn)?s)"
     "|"
     "(?:h|height|rows?)b|b(?:h|height|rows))",
     "k"}};

constexpr NamePattern kScalarPatterns[] = {{"(?:arg|f)?(alpha|beta)(?:val|value)?", "$1"}};

constexpr NamePattern kBufferPatterns[] = {
    {"(?:mat(?:rix)?|in(?:put)?|src|[cdgp])?([abc])(?:gm|mat(?:rix)?|buf(?:fer)?|data|ptr)?", "$1"},
    {".*bias.*", "bias"}};

// Synonyms for A, B and C, substituted anywhere in a name.
constexpr NamePattern kOperandSynonyms[] = {
    {"lhs|left", "a"}, {"rhs|right", "b"}, {"output|out|dst|dest|result|^res$", "c"}};

std::string match_binding(const SignatureArgument& argument,
                          std::span<const NamePattern> patterns) {
  std::string name = normalize_name(argument.name);
  for (const auto& [pattern, character] : kOperandSynonyms) {
    name = name == "layout" ? name : std::regex_replace(name, std::regex(pattern), character);
  }
  for (const auto& [pattern, binding] : patterns) {
    if (std::smatch found; std::regex_match(name, found, std::regex(pattern))) {
      return found.format(binding);
    }
  }
  return "";
}

bool is_buffer(const SignatureArgument& argument) {
  return argument.is_pointer && !argument.is_local;
}

bool is_floating_point(const SignatureArgument& argument) {
  return !argument.format.empty() && is_floating(parse_enum<ElementFormat>(argument.format));
}

std::string find_unused_binding(const CandidateDescription& candidate,
                                std::initializer_list<const char*> bindings, const char* fallback) {
  const auto* const found = std::ranges::find_if(
      bindings, [&](const char* entry) { return !candidate.has_argument(entry); });
  return found == bindings.end() ? fallback : *found;
}

// The binding that each argument's name implies, or an empty string. If two arguments match one
// binding, only the first receives it, unless both name matrix dimensions, like `a_cols` and
// `b_rows`.
std::vector<std::string> match_bindings_by_name(const KernelSignature& signature, bool is_batched) {
  static const std::regex dimension_pattern(".*(?:row|col|width|height).*|[hw][abc]|[abc][hw]");
  std::vector<std::string> bindings;
  std::map<std::string, bool> is_first_match_dimension;  // by binding
  for (const SignatureArgument& argument : signature.arguments) {
    const std::string name = normalize_name(argument.name);
    std::string binding = argument.is_local             ? ""
                          : argument.is_pointer         ? match_binding(argument, kBufferPatterns)
                          : is_floating_point(argument) ? match_binding(argument, kScalarPatterns)
                                                        : match_binding(argument, kIntegerPatterns);
    if (binding.starts_with("stride") && !is_batched) {
      binding = name.contains("batch") ? "" : fmt::format("ld{}", binding.back());
    }
    const bool is_dimension = binding.size() == 1 && std::regex_match(name, dimension_pattern);
    const auto [first, is_new] = is_first_match_dimension.emplace(binding, is_dimension);
    bindings.push_back(is_new || (is_dimension && first->second) ? binding : "");
  }
  return bindings;
}

// Infers the binding of an argument whose name matches no pattern.
std::string infer_binding(const CandidateDescription& candidate,
                          const SignatureArgument& argument) {
  static const std::regex length_pattern(".*(?:w|h|col|row|stride|size|dim|len|ld).*");
  if (argument.is_pointer) {
    return argument.is_local ? "local" : find_unused_binding(candidate, {"a", "b", "bias"}, "null");
  }
  if (is_floating_point(argument)) {
    return find_unused_binding(candidate, {"alpha", "beta"}, "0");
  }
  // A second argument named like a leading dimension is the element stride within a row or column.
  return match_binding(argument, kIntegerPatterns).starts_with("ld")
             ? "1"
             : find_unused_binding(
                   candidate, {"m", "n", "k"},
                   std::regex_match(normalize_name(argument.name), length_pattern) ? "k" : "0");
}

// `output` is the argument index of C, used if no name identifies C.
CandidateDescription bind_remaining_arguments(CandidateDescription candidate,
                                              const KernelSignature& signature,
                                              std::size_t output) {
  if (!candidate.has_argument("c")) {
    candidate.arguments[output] = "c";
  }
  for (std::size_t index = 0; index < candidate.arguments.size(); ++index) {
    if (candidate.arguments[index].empty()) {
      candidate.arguments[index] = infer_binding(candidate, signature.arguments[index]);
    }
  }
  return candidate;
}

std::vector<GemmType> infer_types(const CandidateDescription& candidate,
                                  const KernelSignature& signature) {
  const auto find_argument = [&](std::string_view binding) {
    const auto found = std::ranges::find(candidate.arguments, binding);
    return found == candidate.arguments.end()
               ? SignatureArgument{}
               : signature.arguments[found - candidate.arguments.begin()];
  };
  const auto get_format = [&](std::string_view operand) {
    const std::string name = find_argument(operand).format;
    return name.empty() ? ElementFormat::s : parse_enum<ElementFormat>(name);
  };
  const GemmType type{get_format("a"), get_format("b"), get_format("c")};
  const GemmType complex = requires_fp64(type) ? GemmType::z : GemmType::c;
  if (find_argument("alpha").component_count == 2) {
    return {complex};
  }
  if (find_argument("c").component_count == 2) {
    return {complex, type};
  }
  // 16-bit integer buffers may hold bfloat16 or half values, and bytes may be 8-bit floats.
  std::vector types{type};
  for (const auto& [declared, stored] : {std::pair{ElementFormat::bf16, ElementFormat::h},
                                         {ElementFormat::i8, ElementFormat::e4m3},
                                         {ElementFormat::i8, ElementFormat::e5m2}}) {
    const auto replace_format = [&](ElementFormat format) {
      return format == declared ? stored : format;
    };
    const GemmType alternative{replace_format(type.a_format), replace_format(type.b_format),
                               replace_format(type.c_format)};
    if (alternative != type && (!is_fp8(stored) || is_floating(type.c_format))) {
      types.push_back(alternative);
    }
  }
  return types;
}

std::vector<std::string> match_bindings_by_name(const SourceAnalysis& analysis,
                                                const KernelSignature& signature) {
  return match_bindings_by_name(
      signature, find_used_dimensions(extract_kernel_body(analysis, signature)).contains(2) ||
                     std::ranges::contains(match_bindings_by_name(signature, true), "batch"));
}

}  // namespace

const KernelSignature& select_kernel(const SourceAnalysis& analysis, const std::string& name) {
  const auto score_kernel = [&](const KernelSignature& entry) {
    const std::string folded = normalize_name(entry.kernel);
    return std::pair(std::ranges::count_if(entry.arguments, is_buffer) >= 3 &&
                         (name.empty() || entry.kernel == name),
                     folded.contains("mm") || folded.contains("mul"));
  };
  const auto best = std::ranges::max_element(analysis.kernels, {}, score_kernel);
  if (best == analysis.kernels.end() || !score_kernel(*best).first) {
    std::vector<std::string> names;
    std::ranges::transform(analysis.kernels, std::back_inserter(names), &KernelSignature::kernel);
    throw KernelBuildError(
        fmt::format("no kernel{} takes three buffers, for A, B and C; there are: {}",
                    name.empty() ? "" : " named " + quote_text(name),
                    join_strings(names.empty() ? std::vector<std::string>{"none"} : names, ", ")));
  }
  return *best;
}

std::vector<CandidateDescription> enumerate_bindings(CandidateDescription base,
                                                     const SourceAnalysis& analysis,
                                                     const KernelSignature& signature) {
  base.arguments = match_bindings_by_name(analysis, signature);
  std::vector<std::size_t> outputs;
  for (std::size_t index = signature.arguments.size(); index-- > 0;) {
    if (is_buffer(signature.arguments[index])) {
      outputs.push_back(index);
    }
  }
  std::ranges::stable_partition(
      outputs, [&](std::size_t index) { return !signature.arguments[index].is_const; });
  std::vector<CandidateDescription> candidates;
  for (const std::size_t output : outputs) {
    CandidateDescription candidate = bind_remaining_arguments(base, signature, output);
    if (!candidates.empty() &&
        (signature.arguments[output].is_const || candidate.arguments == candidates[0].arguments)) {
      break;
    }
    const bool has_bias = candidate.has_argument("bias");
    for (const GemmType type : infer_types(candidate, signature)) {
      for (const ActivationFunction activation : kEnumValues<ActivationFunction>) {
        for (const BiasMode bias :
             has_bias ? std::vector{BiasMode::n, BiasMode::m} : std::vector{BiasMode::none}) {
          std::tie(candidate.gemm.type, candidate.gemm.bias, candidate.gemm.activation) =
              std::tie(type, bias, activation);
          if (has_bias || activation == ActivationFunction::none) {
            candidates.push_back(candidate);
          }
        }
      }
      // A fourth buffer that is not named as a bias may be optional, so also try passing null.
      if (has_bias && !base.has_argument("bias")) {
        CandidateDescription& unbiased = candidates.emplace_back(candidate);
        unbiased.gemm = {.type = type};
        std::ranges::replace(unbiased.arguments, std::string("bias"), std::string("null"));
      }
    }
  }
  return candidates;
}

std::vector<std::string> find_ambiguities(const CandidateDescription& candidate,
                                          const SourceAnalysis& analysis,
                                          const KernelSignature& signature) {
  std::vector<std::string> ambiguities;
  const std::vector<std::string> name_bindings = match_bindings_by_name(analysis, signature);
  for (std::size_t index = 0; index < name_bindings.size(); ++index) {
    const std::string& bound_value = candidate.arguments[index];
    const std::string argument =
        fmt::format("argument {}, `{}`", index + 1, signature.arguments[index].name);
    if (bound_value == "local") {
      ambiguities.push_back(
          fmt::format("Does your host code give {}, as many bytes as `launch` does?", argument));
    } else if (name_bindings[index].empty()) {
      ambiguities.push_back(
          fmt::format("Is {}, meant to be {}? That is a guess, and `launch` passes it.", argument,
                      bound_value));
    } else if (name_bindings[index] != bound_value) {
      ambiguities.push_back(fmt::format(
          "Is {}, meant to be {}? Its name says {}, but unequal sizes failed with that.", argument,
          bound_value, name_bindings[index]));
    }
  }
  if (candidate.gemm.activation != ActivationFunction::none &&
      !boost::icontains(analysis.text, "relu")) {
    ambiguities.emplace_back(
        "It turns negative results into 0. If that is no ReLU, delete `activation`.");
  }
  // A work-group dimension of 1 can mask a missing barrier or a wrong local index.
  if (signature.required_group_size.empty() &&
      std::ranges::any_of(candidate.axes, [](const LaunchAxis& axis) {
        return axis.group_size == 1 && axis.extent != "batch";
      })) {
    ambiguities.emplace_back(
        "Are your host code's work-groups one item wide, as those of `launch` are?");
  }
  return ambiguities;
}

std::vector<CandidateDescription> enumerate_size_permutations(
    const CandidateDescription& candidate) {
  constexpr std::size_t kMaxCandidateCount = 500;  // each size argument triples the count
  const std::string sizes[] = {"m", "n", "k"};
  CandidateDescription transposed = candidate;
  for (LaunchAxis& axis : transposed.axes) {
    axis.extent = axis.extent == "m" ? "n" : axis.extent == "n" ? "m" : axis.extent;
  }
  // Ranked by the number of arguments that differ from `candidate`.
  std::multimap<int, CandidateDescription> ranked{{0, candidate}, {0, transposed}};
  for (std::size_t index = 0;
       index < candidate.arguments.size() && ranked.size() < kMaxCandidateCount; ++index) {
    for (auto [change_count, other] : std::multimap(ranked)) {
      for (const std::string& size : sizes) {
        if (std::ranges::contains(sizes, candidate.arguments[index]) &&
            size != candidate.arguments[index]) {
          other.arguments[index] = size;
          ranked.emplace(change_count + 1, other);
        }
      }
    }
  }
  std::vector<CandidateDescription> results;
  std::ranges::transform(ranked, std::back_inserter(results),
                         [](auto& pair) { return pair.second; });
  // A kernel most likely takes each of m, n and k, so those candidates come first.
  std::stable_partition(results.begin() + 2, results.end(), [&](const CandidateDescription& entry) {
    return std::ranges::all_of(sizes,
                               [&](const std::string& size) { return entry.has_argument(size); });
  });
  return results;
}

}  // namespace gemmcheck
