// The process-wide registry of block formats: GGUF's, and those that descriptions define. A Case
// holds only a format's index, so every process that parses the name needs the definition.
// TargetIdentity carries the definitions to a worker's parent process and into journals.
#pragma once

#include <functional>

#include "formats/blocks/byte_scales.hpp"
#include "formats/blocks/encoder.hpp"

namespace gemmcheck {

// Replaces any earlier definition of the name. Throws an InputError.
void define_format(const std::string& name, std::string_view text,
                   const SourceLocation& location = {});
// Whether define_format() rejects the name. Descriptions may define the names of the 8-bit floats.
bool is_reserved_format_name(std::string_view name);

// `load_definitions` is called once, on the first lookup of a name that is neither reserved nor
// defined. A command line can then name a format before the implementation that defines the format
// has been loaded.
void set_format_loader(std::function<void()> load_definitions);

const BlockEncoder& get_encoder(ElementFormat format);
std::span<const ByteScale> get_byte_scales(ElementFormat format);

}  // namespace gemmcheck
