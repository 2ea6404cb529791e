#pragma once

#include <string>
#include <string_view>

#include "common/json.hpp"
#include "common/yaml.hpp"

/// A workflow's expressions, as far as they can be worked out with no run. A context has only what is known, and each
/// of these throws NotCarried for a read of anything else.
namespace weft::client::init {

/// The bare expression's value.
Json value_of(const std::string& expression, const Json& context);
/// A part of the workflow, with its types, and its `${{ }}` evaluated.
Json value_of(const Yaml& node, const Json& context);
/// An `if`, while nothing has failed. `succeeded` is false for a job one of whose needs was skipped.
bool condition_holds(const std::string& condition, Json context, bool succeeded = true);

/// Whether a condition calls always(), failure() or the like, and so can hold after a failure.
bool asks_for_status(const std::string& condition);

}  // namespace weft::client::init
