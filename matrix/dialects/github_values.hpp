#pragma once

#include "matrix/dialects/reading.hpp"

namespace weft::dialects::github {

/// A scalar with YAML 1.2's core types.
Json core_value(const Yaml& node);

/// The source's context, with the defaults of the workflow's `inputs` where it gives none.
Json context_of(const Yaml& workflow, const Source& source);

/// A part of a workflow as GitHub sees it: scalars with YAML 1.2's core types, and every `${{ }}` evaluated.
Json evaluate(const Yaml& node, const Json& context, Reading& reading);

}  // namespace weft::dialects::github
