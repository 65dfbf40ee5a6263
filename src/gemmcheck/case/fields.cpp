#include "case/fields.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <numeric>

#include "case/exactness.hpp"
#include "case/geometry.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

template <typename T>
T get_value_or(const FieldValue& value, T fallback) {
  const T* given = std::get_if<T>(&value);
  return given != nullptr ? *given : fallback;
}

// An accessor takes a const or mutable Case, and returns a reference to the field's member.
template <typename Member, typename Owner>
auto make_accessor(Member Owner::* pointer) {
  return [pointer](auto& test_case) -> auto& { return test_case.*pointer; };
}

template <typename Member>
auto make_accessor(OperandRole role, Member OperandStorage::* pointer) {
  return [role, pointer](auto& test_case) -> auto& { return test_case.get_operand(role).*pointer; };
}

// The field's default is the member's default initialiser.
template <typename Accessor>
FieldDescriptor make_enum_field(std::string_view aliases, std::string_view help, Accessor access) {
  const Case default_case;
  using EnumType = std::remove_cvref_t<decltype(access(default_case))>;
  const EnumType fallback = access(default_case);
  return {.aliases = aliases,
          .help = fmt::format("{}: {} (default {})", help, join_enum_names(kEnumNames<EnumType>),
                              to_string(fallback)),
          .kind = FieldDescriptor::ValueKind::enumeration,
          .parse = [](auto text) { return static_cast<Index>(parse_enum<EnumType>(text)); },
          .get = [=](const Case& test_case) { return static_cast<Index>(access(test_case)); },
          .set =
              [=](Case& test_case, const FieldValue& value) {
                access(test_case) =
                    static_cast<EnumType>(get_value_or(value, static_cast<Index>(fallback)));
              },
          .enum_names = kEnumNames<EnumType>};
}

FieldDescriptor make_type_field() {
  return {.aliases = "precision|dtype|datatype",
          .help =
              "s, d, c, z, h or bf16; or A:B:C, each of s, d, h, bf16, e4m3, e5m2, i8, i32 or a "
              "block format such as q4_k (default s)",
          .kind = FieldDescriptor::ValueKind::type,
          .parse = parse_type,
          .get = [](const Case& test_case) { return test_case.type; },
          .set = [](Case& test_case,
                    const FieldValue& value) { test_case.type = get_value_or(value, GemmType::s); },
          .shrink_order = {kBlasTypes.begin(), kBlasTypes.end()}};
}

FieldDescriptor make_transpose_field(std::string_view aliases, OperandRole role) {
  FieldDescriptor field = make_enum_field(aliases, fmt::format("op({})", get_symbol(role)),
                                          make_accessor(role, &OperandStorage::transpose));
  field.shrink_order = {field.parse("n"), field.parse("t"), field.parse("c")};
  return field;
}

template <typename Accessor>
FieldDescriptor make_integer_field(std::string_view aliases, std::string_view help, Accessor access,
                                   Index fallback = 0, Index max_value = kMaxIndex) {
  return {
      .aliases = aliases,
      .help = std::string(help),
      .kind = FieldDescriptor::ValueKind::integer,
      .parse = [=](auto text) { return parse_integer(text, max_value); },
      .get = [=](const Case& test_case) { return access(test_case); },
      .set = [=](Case& test_case,
                 const FieldValue& value) { access(test_case) = get_value_or(value, fallback); }};
}

FieldDescriptor mark_always_shown(FieldDescriptor field) {
  field.is_always_shown = true;
  return field;
}

FieldDescriptor assign_column_set(FieldDescriptor field, ColumnSet columns = ColumnSet::extended) {
  field.column_set = columns;
  return field;
}

FieldDescriptor mark_override(FieldDescriptor field) {
  field.is_override = true;
  return field;
}

FieldDescriptor make_size_field(std::string_view help, Index Gemm::* pointer) {
  FieldDescriptor field = mark_always_shown(make_integer_field("", help, make_accessor(pointer)));
  field.kind = FieldDescriptor::ValueKind::size;
  return field;
}

// Accepts "+N", relative to `get_base`. The default is "+0".
FieldDescriptor enable_padding(FieldDescriptor field,
                               const std::function<Index(const Case&)>& get_base) {
  field.get_padding_base = get_base;
  field.parse = [](std::string_view text) -> FieldValue {
    return text.starts_with('+') ? FieldValue(RelativePadding{parse_integer(text.substr(1))})
                                 : parse_integer(text);
  };
  field.set = [get_base, set = field.set](Case& test_case, const FieldValue& value) {
    set(test_case,
        get_value_or(value, get_base(test_case) + get_value_or(value, RelativePadding{0}).amount));
  };
  return field;
}

FieldDescriptor make_ld_field(OperandRole role) {
  const auto help = fmt::format("leading dimension of {}, or +N above the minimum (default +0)",
                                get_symbol(role));
  return enable_padding(
      make_integer_field("", help, make_accessor(role, &OperandStorage::ld)),
      [role](const Case& test_case) { return get_geometry(test_case, role).get_min_ld(); });
}

FieldDescriptor make_offset_field(std::string_view aliases, OperandRole role) {
  return make_integer_field(aliases,
                            fmt::format("offset of {}, in elements (default 0)", get_symbol(role)),
                            make_accessor(role, &OperandStorage::offset));
}

// An oversized matrix fails validation later. Until then its strides must not overflow.
Index get_clamped_packed_stride(const Case& test_case, OperandRole role,
                                Index (OperandGeometry::*packed)() const) {
  const OperandGeometry operand_geometry = get_geometry(test_case, role);
  const bool fits = operand_geometry.get_line_count() <=
                    kMaxIndex / std::max<Index>(1, operand_geometry.operand.ld);
  return fits ? (operand_geometry.*packed)() : kMaxIndex;
}

FieldDescriptor make_stride_field(OperandRole role) {
  const auto help =
      fmt::format("batch stride of {}, or +N above packed (default +0)", get_symbol(role));
  FieldDescriptor field = enable_padding(
      make_integer_field("", help, make_accessor(role, &OperandStorage::stride)),
      [role](const Case& test_case) {
        return get_clamped_packed_stride(test_case, role, &OperandGeometry::get_packed_stride);
      });
  field.set = [role, set = field.set](Case& test_case, const FieldValue& value) {
    set(test_case, test_case.has_stride(role) ? value : Index{0});
  };
  return field;
}

FieldDescriptor make_stride2_field(OperandRole role) {
  const auto help =
      fmt::format("stride of {} along batch2, or +N above packed (default +0)", get_symbol(role));
  FieldDescriptor field =
      enable_padding(make_integer_field("", help, make_accessor(role, &OperandStorage::stride2)),
                     [role](const Case& test_case) {
                       return test_case.has_stride2(role)
                                  ? get_clamped_packed_stride(test_case, role,
                                                              &OperandGeometry::get_packed_stride2)
                                  : 0;
                     });
  field.set = [role, set = field.set](Case& test_case, const FieldValue& value) {
    set(test_case, test_case.has_stride2(role) ? value : Index{0});
  };
  return assign_column_set(field, ColumnSet::grouped);
}

FieldDescriptor make_group_count_field(std::string_view help, Index Gemm::* pointer) {
  return assign_column_set(make_integer_field("", help, make_accessor(pointer), 1),
                           ColumnSet::grouped);
}

FieldDescriptor make_scalar_field(Scalar Gemm::* pointer, Scalar fallback) {
  return {.aliases = "",
          .help = fmt::format("a number such as -0.5 or 1+2i (default {}; {} for c and z)",
                              fallback.re, format_scalar(fallback)),
          .kind = FieldDescriptor::ValueKind::scalar,
          .parse = parse_scalar,
          .get = [=](const Case& test_case) { return test_case.*pointer; },
          .set =
              [=](Case& test_case, const FieldValue& value) {
                const bool complex = is_complex(test_case.type);
                Scalar chosen = get_value_or(value, complex ? fallback : Scalar{fallback.re, 0});
                if (!complex && chosen.im == 0) {
                  chosen.im = 0;  // not -0
                }
                test_case.*pointer = chosen;
              }};
}

FieldDescriptor make_data_field() {
  FieldDescriptor field = make_enum_field("", "", make_accessor(&Case::data));
  field.help = fmt::format("operand values: {} (default exact, if feasible)",
                           join_enum_names(field.enum_names));
  field.set = [](Case& test_case, const FieldValue& value) {
    const DataKind fallback = get_default_data(test_case);
    test_case.data = static_cast<DataKind>(get_value_or(value, static_cast<Index>(fallback)));
  };
  return field;
}

FieldDescriptor make_terms_field() {
  FieldDescriptor field = make_integer_field(
      "",
      "nonzero terms per dot product in sparse or peaks data (default 256; 16 in types "
      "narrower than s; the exact maximum for blocks that are generated as bytes)",
      make_accessor(&Case::terms));
  field.set = [set = field.set](Case& test_case, const FieldValue& value) {
    set(test_case, is_sparse(test_case.data) ? value : Index{0});
  };
  return field;
}

FieldValue parse_path(std::string_view text) {
  constexpr std::string_view kAllowedCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-";
  if (text.empty() || text.size() > PathName::kMaxLength || text[0] == '-' ||
      text.find_first_not_of(kAllowedCharacters) != text.npos) {
    throw InputError(fmt::format("{} is not a path name: up to {} of a-z, 0-9 and '-'",
                                 quote_text(text), PathName::kMaxLength));
  }
  return PathName(text == "auto" ? "" : text);
}

FieldDescriptor make_path_field() {
  return {.aliases = "",
          .help = "kernel path to force, from those that `devices` lists (default auto)",
          .kind = FieldDescriptor::ValueKind::path_name,
          .parse = parse_path,
          .get = [](const Case& test_case) { return test_case.path; },
          .set = [](Case& test_case,
                    const FieldValue& value) { test_case.path = get_value_or(value, PathName()); }};
}

}  // namespace

// Fails to compile when a member is added to Case, as a reminder to add its field below.
[[maybe_unused]] static void check_member_count(const Gemm& gemm, const ExecutionOptions& options) {
  [[maybe_unused]] const auto& [type, layout, m, n, k, batch, batch2, share, share2, experts, a, b,
                                c, alpha, beta, bias, activation] = gemm;
  [[maybe_unused]] const auto& [transpose, ld, offset, stride, stride2] = a;
  [[maybe_unused]] const auto& [placement, buffers, scenario, queue, path, data, scale, special,
                                seed, terms, schedule] = options;
}

namespace {

FieldDescriptor make_field(FieldId field) {
  using enum FieldId;
  switch (field) {
    case type: return mark_always_shown(make_type_field());
    case layout:
      return mark_always_shown(
          make_enum_field("order", "storage order", make_accessor(&Case::layout)));
    case transa:
      return mark_always_shown(
          make_transpose_field("ta|at|atrans|transposea|atranspose|opa", OperandRole::a));
    case transb:
      return mark_always_shown(
          make_transpose_field("tb|bt|btrans|transposeb|btranspose|opb", OperandRole::b));
    case m: return make_size_field("rows of op(A) and C", &Case::m);
    case n: return make_size_field("columns of op(B) and C", &Case::n);
    case k: return make_size_field("columns of op(A), rows of op(B)", &Case::k);
    case lda: return make_ld_field(OperandRole::a);
    case ldb: return make_ld_field(OperandRole::b);
    case ldc: return make_ld_field(OperandRole::c);
    case offa: return make_offset_field("offseta|aoffset", OperandRole::a);
    case offb: return make_offset_field("offsetb|boffset", OperandRole::b);
    case offc: return make_offset_field("offsetc|coffset", OperandRole::c);
    case alpha: return make_scalar_field(&Case::alpha, {2, 1});
    case beta: return make_scalar_field(&Case::beta, {3, -2});
    case batch:
      return make_integer_field("batchcount|batchsize|batchnum",
                                "products in a strided batch (default 1)",
                                make_accessor(&Case::batch), 1);
    case batch2:
      return make_group_count_field("products in a second dimension of the batch (default 1)",
                                    &Gemm::batch2);
    case share:
      return make_group_count_field("products along batch that share one A (default 1)",
                                    &Gemm::share);
    case share2:
      return make_group_count_field("products along batch2 that share one A (default 1)",
                                    &Gemm::share2);
    case experts:
      return assign_column_set(
          make_integer_field(
              "",
              "matrices in A, of which seeded ids select one for each product (default 0: no ids)",
              make_accessor(&Case::experts), 0, std::numeric_limits<std::int32_t>::max()),
          ColumnSet::experts);
    case stridea: return make_stride_field(OperandRole::a);
    case strideb: return make_stride_field(OperandRole::b);
    case stridec: return make_stride_field(OperandRole::c);
    case stridea2: return make_stride2_field(OperandRole::a);
    case strideb2: return make_stride2_field(OperandRole::b);
    case stridec2: return make_stride2_field(OperandRole::c);
    case bias:
      return assign_column_set(make_enum_field("", "the length of a vector that is added to C",
                                               make_accessor(&Case::bias)));
    case activation:
      return assign_column_set(make_enum_field("activationtype",
                                               "the last operation of the epilogue",
                                               make_accessor(&Case::activation)));
    case data: return make_data_field();
    case scale:
      return assign_column_set(
          make_enum_field("", "power-of-two scaling of exact data", make_accessor(&Case::scale)));
    case placement:
      return make_enum_field("", "memory placement of the operands",
                             make_accessor(&Case::placement));
    case buffers:
      return assign_column_set(
          make_enum_field("", "how the buffers are created", make_accessor(&Case::buffers)));
    case scenario:
      return make_enum_field("", "how the call is made", make_accessor(&Case::scenario));
    case special:
      return mark_override(
          make_enum_field("", "NaN or Inf in the operands", make_accessor(&Case::special)));
    case queue:
      return mark_override(
          make_enum_field("", "kind of command queue", make_accessor(&Case::queue)));
    case path: return mark_override(make_path_field());
    case seed:
      return mark_override(make_integer_field("", "seed of the operand values (default 0)",
                                              make_accessor(&Case::seed), 0,
                                              std::numeric_limits<Index>::max()));
    case schedule:
      return assign_column_set(
          make_integer_field("", "seed of the strict device's order of work-items (default 0)",
                             make_accessor(&Case::schedule)),
          ColumnSet::scheduled);
    case terms: break;
  }
  return assign_column_set(make_terms_field());
}

}  // namespace

const std::array<FieldDescriptor, kFieldCount>& get_fields() {
  static const auto table = make_enum_map<FieldId>([](FieldId id) {
    FieldDescriptor field = make_field(id);
    field.name = to_string(id);
    return field;
  });
  return table;
}

std::string FieldDescriptor::format_value(const Case& test_case) const {
  const FieldValue value = get(test_case);
  switch (kind) {
    case ValueKind::type: return to_string(std::get<GemmType>(value));
    case ValueKind::enumeration:
      return std::string(get_canonical_name(std::get<Index>(value), enum_names));
    case ValueKind::scalar: return format_scalar(std::get<Scalar>(value));
    case ValueKind::path_name:
      return std::get<PathName>(value).empty() ? "auto" : std::get<PathName>(value).c_str();
    case ValueKind::size:
    case ValueKind::integer: break;
  }
  return std::to_string(std::get<Index>(value));
}

bool FieldDescriptor::is_default(const Case& test_case) const {
  Case reset = test_case;
  set(reset, DefaultValue{});
  return reset == test_case;
}

std::optional<std::size_t> find_field(std::string_view name) {
  static const auto indices = [] {
    std::map<std::string, std::size_t> result;
    for (std::size_t index = 0; index < kFieldCount; ++index) {
      result.emplace(get_fields()[index].name, index);
      for (const std::string_view alias : split_string(get_fields()[index].aliases, '|')) {
        result.emplace(alias, index);
      }
    }
    result.erase("");
    return result;
  }();
  const auto found = indices.find(normalize_name(name));
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

const FieldDescriptor& get_field(FieldId field) {
  return get_fields()[get_field_index(field)];
}

Case set_field(Case test_case, FieldId field, const FieldValue& value) {
  const Case original = test_case;
  get_field(field).set(test_case, value);
  if (std::ranges::contains(kStrides2, field) || could_overflow_index(test_case)) {
    return test_case;
  }
  // Each share must still divide its batch count.
  if (field == FieldId::share || field == FieldId::share2) {
    test_case.batch = round_up(test_case.batch, std::max<Index>(1, test_case.share));
    test_case.batch2 = round_up(test_case.batch2, std::max<Index>(1, test_case.share2));
  } else if (field == FieldId::batch || field == FieldId::batch2) {
    test_case.share = std::gcd(test_case.share, test_case.batch);
    test_case.share2 = std::gcd(test_case.share2, test_case.batch2);
  } else if (field == FieldId::experts && test_case.experts > 0) {
    test_case.share = test_case.share2 = 1;
  }
  if (!std::ranges::contains(kStrides, field)) {
    recompute_strides(test_case, original);
  }
  for (const OperandRole role : kMatrices) {
    if (!test_case.has_stride(role) || !original.has_stride(role)) {
      test_case.get_operand(role).stride =
          test_case.has_stride(role) ? get_geometry(test_case, role).get_packed_stride() : 0;
    }
    recompute_stride2(test_case, original, role);
  }
  return test_case;
}

FieldValues apply_overlay(FieldValues settings, const FieldValues& overlay) {
  std::ranges::transform(overlay, settings, settings.begin(),
                         [](const FieldValue& given, const FieldValue& existing) {
                           return std::holds_alternative<DefaultValue>(given) ? existing : given;
                         });
  return settings;
}

Case resolve_case(const FieldValues& settings) {
  Case test_case;
  for (std::size_t index = 0; index < kFieldCount; ++index) {
    get_fields()[index].set(test_case, settings[index]);
  }
  return test_case;
}

FieldValues get_relative_values(const Case& test_case) {
  FieldValues settings;
  for (std::size_t index = 0; index < kFieldCount; ++index) {
    const FieldDescriptor& field = get_fields()[index];
    if (field.kind != FieldDescriptor::ValueKind::size && field.is_default(test_case)) {
      continue;
    }
    settings[index] = field.get(test_case);
    if (field.get_padding_base &&
        std::get<Index>(settings[index]) > field.get_padding_base(test_case)) {
      settings[index] =
          RelativePadding{std::get<Index>(settings[index]) - field.get_padding_base(test_case)};
    }
  }
  return settings;
}

std::uint64_t hash_case(const Case& test_case) {
  // A Case has padding bytes, so its values are copied to a zero-initialised array for hashing.
  std::array<std::array<Index, 2>, kFieldCount> words{};
  for (std::size_t index = 0; index < kFieldCount; ++index) {
    std::visit(
        [&](const auto& value) {
          static_assert(sizeof value <= sizeof words[0]);
          std::memcpy(&words[index], &value, sizeof value);
        },
        get_fields()[index].get(test_case));
  }
  // Journals store a digest of their plan, so a case without experts is hashed without that field.
  const auto experts = words.begin() + get_field_index(FieldId::experts);
  std::ranges::rotate(experts, experts + 1, words.end());
  return XXH3_64bits(words.data(), sizeof words - (test_case.experts == 0 ? sizeof words[0] : 0));
}

}  // namespace gemmcheck
