#include "impl/kernel/memories.hpp"

#include <fmt/format.h>

#include "formats/blocks/definition.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

PixelFormat parse_pixel(std::string_view text) {
  return kEnumValues<PixelFormat>[1 + parse_enum_index(
                                          text, std::span(kEnumNames<PixelFormat>).subspan(1))];
}

ScratchSpec read_image(const DescriptionEntry& entry, const ConstantMap& parameters) {
  constexpr std::string_view kExpectedSeparator = "',' as in `float4, WIDTH, HEIGHT`";
  constexpr std::string_view kPixels[] = {"float", "float4", "half", "half4"};
  TextScanner scanner(entry.value.text, entry.value.location);
  const SourceText word{std::string(scanner.consume_characters(scanner.peek_word().size())),
                        entry.value.location};
  const PixelFormat pixel = word.apply_parser(
      [&](std::string_view text) { return parse_pixel(kPixels[parse_enum_index(text, kPixels)]); });
  scanner.expect_token(",", kExpectedSeparator);
  const Expression width(scanner, parameters);
  scanner.expect_token(",", kExpectedSeparator);
  return {entry.name.text, pixel, width,
          Expression(scanner.get_remaining(), scanner.get_location(), parameters)};
}

// The canonical name of an operand, a plane or a scratch buffer in Capabilities.
std::string resolve_buffer_name(const SourceText& name, Capabilities& capabilities) {
  const bool has_bias = capabilities.interface.biases != std::vector{BiasMode::none};
  if (const std::optional<OperandRole> role = find_operand(name.text);
      role && (role != OperandRole::bias || has_bias)) {
    return std::string(to_string(*role));
  }
  if (const auto index = find_scratch(name, capabilities);
      index && capabilities.interface.scratch[*index].pixel == PixelFormat::none) {
    return capabilities.interface.scratch[*index].name;
  }
  std::vector<std::string> known{"a", "b", "c"};
  known.insert(known.end(), has_bias ? 1 : 0, "bias");
  for (const ScratchSpec& scratch : capabilities.interface.scratch) {
    if (scratch.pixel == PixelFormat::none && !scratch.is_plane()) {
      known.push_back(scratch.name);
    }
  }
  throw name.location.make_error(fmt::format("{} is not one of {}, nor a plane such as a.qs{}",
                                             quote_text(name.text), join_strings(known, ", "),
                                             format_suggestion(name.text, known)));
}

}  // namespace

std::optional<std::size_t> find_scratch(const SourceText& name, Capabilities& capabilities) {
  const std::size_t dot = name.text.find('.');
  const std::optional<OperandRole> role = find_operand(name.text.substr(0, dot));
  const bool is_plane = role && dot != std::string::npos;
  const std::string full_name =
      is_plane ? std::string(to_string(*role)) + name.text.substr(dot) : name.text;
  const auto found =
      std::ranges::find(capabilities.interface.scratch, full_name, &ScratchSpec::name);
  if (found != capabilities.interface.scratch.end()) {
    return found - capabilities.interface.scratch.begin();
  }
  if (name.text == kExpertIdsName) {
    capabilities.interface.scratch.push_back(make_expert_ids_spec());
    return capabilities.interface.scratch.size() - 1;
  }
  if (!is_plane) {
    return std::nullopt;
  }
  for (const GemmType type : capabilities.interface.types) {
    const ElementFormat format = type.get_format(*role);
    if (!has_blocks(format)) {
      throw name.location.make_error(
          fmt::format("a plane is a field of blocks, and `type` says that {} is {}",
                      get_symbol(*role), to_string(format)));
    }
    std::vector<std::string> fields;
    std::ranges::transform(get_format_info(format).block_format->get_fields(),
                           std::back_inserter(fields), &BlockField::name);
    if (const std::string field = name.text.substr(dot + 1);
        !std::ranges::contains(fields, field)) {
      throw name.location.add_offset(dot + 1).make_error(
          fmt::format("{} has no field {}; it has {}{}", to_string(format), quote_text(field),
                      join_strings(fields, ", "), format_suggestion(field, fields)));
    }
  }
  capabilities.interface.scratch.push_back({.name = full_name,
                                            .pixel = PixelFormat::none,
                                            .backing_name = std::string(to_string(*role))});
  return capabilities.interface.scratch.size() - 1;
}

void read_memory_entries(const DescriptionEntries& entries, const ConstantMap& parameters,
                         Capabilities& capabilities) {
  // Two passes, since a plugin receives the memory objects in declaration order, and a view may
  // precede its backing memory.
  for (const DescriptionEntry& entry : entries) {
    if (entry.key == DescriptionKey::buffer) {
      capabilities.interface.scratch.push_back(
          {entry.name.text, PixelFormat::none,
           Expression(entry.value.text, entry.value.location, parameters), Expression("1")});
    } else if (entry.key == DescriptionKey::image) {
      capabilities.interface.scratch.push_back(read_image(entry, parameters));
    } else if (entry.key == DescriptionKey::view) {
      const std::vector<SourceText> items = entry.value.split_items();
      if (items.size() != 2) {
        throw entry.value.location.make_error(
            "expected MEMORY, PIXEL, as in `view codes = a.qs, uint`");
      }
      capabilities.interface.scratch.push_back(
          {.name = entry.name.text, .pixel = items[1].apply_parser(parse_pixel)});
    }
  }
  for (const DescriptionEntry& entry : entries) {
    if (entry.key == DescriptionKey::view) {
      const std::string backing_name =
          resolve_buffer_name(entry.value.split_items().front(), capabilities);
      capabilities.interface.scratch[find_scratch(entry.name, capabilities).value()].backing_name =
          backing_name;
    } else if (entry.key == DescriptionKey::slack) {
      const std::string name = resolve_buffer_name(entry.name, capabilities);
      const Expression bytes(entry.value.text, entry.value.location, parameters);
      if (!capabilities.interface.tail_padding.emplace(name, bytes).second) {
        throw entry.name.location.make_error(fmt::format("the slack of {} is given twice", name));
      }
      if (bytes.get_variables().empty()) {
        capabilities.interface.get_tail_padding(
            name, {});  // throws now if the tail padding is out of range
      }
    }
  }
}

}  // namespace gemmcheck
