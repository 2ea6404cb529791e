#include "client/init/render.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/error.hpp"
#include "common/text.hpp"
#include "matrix/expressions/expression.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace weft::client::init {
namespace {

constexpr int kExitNotFound = 127;

// A requirement is "name version", or an object such as {pin_subpackage: {name: ...}}.
void add_references(const Json& requirement, std::set<std::string>& names) {
  if (requirement.is_string()) {
    const auto& text = requirement.get_ref<const std::string&>();
    names.insert(text.substr(0, text.find_first_of(" =<>!~[")));
  } else if (requirement.is_structured()) {
    for (const auto& part : requirement) add_references(part, names);
  }
}

RenderedOutput read_output(const Json& item) {
  const Json& recipe = item.at("recipe");
  RenderedOutput output{recipe.at("package").at("name")};
  for (const auto& entry : item.at("build_configuration").at("variant").items()) {
    output.variant.emplace_back(entry.key(), expressions::to_text(entry.value()));
  }
  // Constraints and exports name packages that need not exist yet, and may form a cycle.
  const Json requirements = recipe.value("requirements", Json::object());
  for (const char* section : {"build", "host", "run"})
    add_references(requirements.value(section, Json()), output.references);
  for (const Json& test : recipe.value("tests", Json::array()))
    add_references(test.value("requirements", Json()), output.tested_with);
  output.is_staged = recipe.contains("inherits_from") || recipe.contains("cache");
  return output;
}

}  // namespace

std::optional<std::vector<RenderedOutput>> render_recipe(const fs::path& root,
                                                         const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"rattler-build", "build", "--render-only"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::string out;
  std::string err;
  supervisor::Settings settings;
  settings.sink = [&](supervisor::Stream stream, std::string_view bytes) {
    std::string& text = stream == supervisor::Stream::out ? out : err;
    text += bytes;
  };
  settings.merged = false;
  settings.timeout = std::chrono::minutes(5);
  supervisor::Supervisor job(std::move(settings));
  job.run({command, supervisor::job_environment(), root});
  const int exit_code = job.finish().exit_code;
  if (exit_code == kExitNotFound) return std::nullopt;
  if (exit_code != 0) {
    std::vector<std::string> lines =
        split(trim(err.substr(std::min(err.find("Error"), err.size() - std::min<size_t>(err.size(), 500)))), '\n');
    std::ranges::transform(lines, lines.begin(), display_text);
    throw InputError(
        fmt::format("`{}` exited {}:\n{}", display_text(join(command, " ")), exit_code, join(lines, "\n")));
  }
  try {
    std::vector<RenderedOutput> outputs;
    for (const auto& item : parse_json(trim(out).empty() ? "[]" : out, "rattler-build's output", JsonValues::any))
      outputs.push_back(read_output(item));
    return outputs;
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("rattler-build's output is not that of version 0.63: {}", error.what()));
  }
}

}  // namespace weft::client::init
