#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "matrix/dialects/reading.hpp"

/// What Azure does to a pipeline before it runs: parameters, `${{ }}`, its if, each and insert, and templates.
namespace weft::dialects::azure {

Yaml parse_pipeline(std::string_view bytes, const std::string& path);

/// The file with all of that applied; in `steps` only where the reading asks. `given` are values of its parameters. A
/// template that was not supplied is a warning, and its reference stays, so that jobs among its parameters can still be
/// found.
Yaml expand_pipeline(const Yaml& pipeline, const Json& given, Reading& reading);

/// The values that a declared parameter may take, with its type: true and false, its `values`, or its default.
std::vector<Json> parameter_choices(const Yaml& parameter);

/// The variables of an expanded pipeline, stage or job, in either of their forms.
Values variables_of(const Yaml& owner);

/// Every path that a `template` in the file may stand for; none where it is no YAML.
std::vector<std::string> template_paths(const std::string& path, std::string_view bytes, bool with_steps = false);

}  // namespace weft::dialects::azure
