#include "matrix/dialects/azure_template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/text.hpp"
#include "matrix/dialects/azure_directives.hpp"
#include "matrix/dialects/azure_expression.hpp"
#include "matrix/expressions/value.hpp"

namespace weft::dialects::azure {
namespace {

// Levels of YAML, through all templates.
constexpr int kMaxPipelineDepth = 128;

std::string text_at(const Yaml& map, std::string_view key) {
  const Yaml* node = map.find(key);
  return node == nullptr ? "" : node->text;
}

std::string type_of(const Yaml& parameter) {
  static const std::vector<std::string> types{
      "string",        "stringlist",   "number",      "boolean",        "object", "step",       "steplist",
      "job",           "joblist",      "deployment",  "deploymentlist", "stage",  "stagelist",  "container",
      "containerlist", "legacyobject", "environment", "filepath",       "pool",   "securefile", "serviceconnection"};
  const Yaml* node = parameter.find("type");
  std::string type = node == nullptr ? "string" : lower(node->as_text("`type`"));
  if (has(types, type)) return type;
  throw InputError(node->place, fmt::format("unknown type {}; {}", quote(node->text), suggest(type, types)));
}

Json with_type(Json value, const Yaml& parameter) {
  const std::string type = type_of(parameter);
  if (value.is_structured()) return value;
  if (type == "boolean") {
    // It is empty where it comes from a variable that only a run has.
    const std::string word = lower(to_text(value));
    if (has({"true", "false", ""}, word)) return word == "true";
    throw InputError(parameter.place, fmt::format("the parameter {} is given {}; it must be true or false",
                                                  quote(text_at(parameter, "name")), quote(to_text(value))));
  }
  const double number = expressions::to_number(value);
  return type == "number" && std::isfinite(number) ? expressions::number_json(number) : Json(to_text(value));
}

// `parameters` is a list of declarations or, in its older form, a map of defaults.
Json bind_parameters(const Yaml& file, const Json& given) {
  Json bound = given.is_object() ? given : Json::object();
  const Yaml* declared = file.find("parameters");
  if (declared == nullptr) return bound;
  if (declared->items.size() + declared->entries.size() > 1000) {
    throw InputError(declared->place, "there are more than 1000 parameters; remove some");
  }
  for (const auto& entry : declared->entries) {
    if (expressions::find_member(given, entry.key) == nullptr) bound[entry.key] = as_typed(entry.value);
  }
  for (const auto& parameter : declared->items) {
    const std::string name = text_at(parameter, "name");
    const Yaml* values = parameter.find("values");
    if (const Json* value = expressions::find_member(given, name)) {
      bound[name] = with_type(*value, parameter);
    } else if (const Yaml* fallback = parameter.find("default")) {
      bound[name] = with_type(as_typed(*fallback), parameter);
    } else if (values != nullptr && !values->items.empty()) {
      bound[name] = with_type(as_typed(values->items[0]), parameter);
    }
  }
  return bound;
}

// A path that starts with / is from the repository's root, which may be any folder above the file.
std::vector<std::string> candidates_for(std::string name, const std::string& from) {
  if (name.ends_with("@self")) name.resize(name.size() - 5);
  if (name.empty() || name.find('@') != std::string::npos) return {};
  std::ranges::replace(name, '\\', '/');
  if (!name.starts_with('/')) return {beside(from, name)};
  std::vector<std::string> paths;
  for (std::string up = "."; paths.size() < 8; up += "/..") paths.push_back(beside(from, up + name));
  return paths;
}

void add_template_paths(const Yaml& node, const std::string& from, bool with_steps, std::vector<std::string>& paths) {
  for (auto& path : candidates_for(text_at(node, "template"), from)) paths.push_back(std::move(path));
  for (const auto& item : node.items) add_template_paths(item, from, with_steps, paths);
  for (const auto& entry : node.entries) {
    if (with_steps || entry.key != "steps") add_template_paths(entry.value, from, with_steps, paths);
  }
}

/// Expands one file with one set of parameters.
class FileExpander {
 public:
  FileExpander(const Yaml& file, const Json& given, Json context, Reading& reading)
      : directives_(std::move(context), reading), reading_(reading) {
    directives_.context["parameters"] = bind_parameters(file, given);
    if (!variables().is_object()) variables() = Json::object();
    reading.charge(size_of(directives_.context), file.place);
  }

  /// `key` is the one that the node stands under; it is empty for a whole file.
  Yaml expand(const Yaml& node, std::string_view key, int depth) {
    if (depth > kMaxPipelineDepth)
      throw InputError(node.place, "the templates nest too deeply; does one include itself?");
    reading_.charge(sizeof(Yaml) + node.text.size() + node.place.file.size(), node.place);
    if (node.is_list()) {
      const bool counts = reading_.with_steps || key != "steps";
      const bool warned = std::exchange(directives_.warns, directives_.warns && counts);
      Yaml list = expand_list(node, key, depth + 1);
      directives_.warns = warned;
      return list;
    }
    return node.is_map() ? expand_map(node, key, depth + 1) : directives_.substitute(node);
  }

 private:
  Json& variables() { return directives_.context["variables"]; }

  Yaml expand_list(const Yaml& node, std::string_view key, int depth) {
    Yaml list{Yaml::Kind::list, "", false, node.place};
    const auto add = [&](Yaml item) {
      if (key == "variables" && item.find("name") != nullptr)
        variables()[text_at(item, "name")] = text_at(item, "value");
      list.items.push_back(std::move(item));
    };
    const bool takes_templates = key == "stages" || key == "jobs" || key == "variables" || key == "steps";
    directives_.for_items(node, [&](const Yaml& written) {
      Yaml item = expand(written, "-", depth);
      const std::optional<Yaml> file = takes_templates ? include(item, depth) : std::nullopt;
      const Yaml* section = file ? file->find(key) : nullptr;
      if (section == nullptr) return add(std::move(item));
      for (const auto& included : section->items) add(included);
      for (const auto& entry : section->entries) {
        add({Yaml::Kind::map,
             "",
             false,
             entry.place,
             {},
             {{"name", entry.place, {Yaml::Kind::scalar, entry.key}}, {"value", entry.place, entry.value}}});
      }
    });
    return list;
  }

  Yaml expand_map(const Yaml& node, std::string_view key, int depth) {
    Yaml map{Yaml::Kind::map, "", false, node.place};
    // Variables hold for all of their stage or job, wherever they are written, and no further.
    const Yaml* declared = node.find("variables");
    const Json outer = declared == nullptr ? Json() : variables();
    reading_.charge(size_of(outer), node.place);
    if (declared != nullptr)
      map.entries.push_back({"variables", declared->place, expand(*declared, "variables", depth)});

    directives_.for_entries(node, [&](const std::string& name, const YamlEntry& entry) {
      if (&entry.value == declared || (key.empty() && name == "parameters")) return;
      Yaml value = name == "steps" && !reading_.with_steps ? copy(entry.value) : expand(entry.value, name, depth);
      if (key == "variables") variables()[name] = value.text;
      std::optional<Yaml> base = key.empty() && name == "extends" ? include(value, depth) : std::nullopt;
      map.entries.push_back({name, entry.place, base ? std::move(*base) : std::move(value)});
    });
    if (declared != nullptr) variables() = outer;
    return map;
  }

  Yaml copy(const Yaml& node) {
    reading_.charge(4 * size_of(as_typed(node)), node.place);
    return node;
  }

  std::optional<Yaml> include(const Yaml& reference, int depth) {
    const Yaml* name = reference.find("template");
    if (name == nullptr) return std::nullopt;
    for (const auto& path : candidates_for(name->text, name->place.file)) {
      if (!reading_.files.contains(path)) continue;
      reading_.charge(8 * reading_.bytes(path).size(), name->place);
      const Yaml file = parse_pipeline(reading_.bytes(path), path);
      // Aliases make a small file large, and each level of templates holds one.
      if (reading_.bytes(path).find('*') != std::string::npos) reading_.charge(size_of(as_typed(file)), name->place);
      const Yaml* given = reference.find("parameters");
      FileExpander inner(file, given == nullptr ? Json() : as_typed(*given), {{"variables", variables()}}, reading_);
      return inner.expand(file, "", depth + 1);
    }
    reading_.warn(name->place,
                  fmt::format("the template {} is not at hand, so what it adds is left out", quote(name->text)));
    return std::nullopt;
  }

  Directives directives_;
  Reading& reading_;
};

}  // namespace

Yaml parse_pipeline(std::string_view bytes, const std::string& path) {
  return parse_yaml(bytes, path, {.duplicate_keys = true});
}

Yaml expand_pipeline(const Yaml& pipeline, const Json& given, Reading& reading) {
  return FileExpander(pipeline, given, reading.source.context, reading).expand(pipeline, "", 0);
}

std::vector<Json> parameter_choices(const Yaml& parameter) {
  std::vector<Json> choices;
  const Yaml* values = parameter.find("values");
  if (values != nullptr && type_of(parameter) != "stringlist") {
    for (const auto& value : values->items) choices.push_back(with_type(as_typed(value), parameter));
  } else if (type_of(parameter) == "boolean") {
    choices = {true, false};
  } else if (const Yaml* fallback = parameter.find("default")) {
    choices.push_back(with_type(as_typed(*fallback), parameter));
  }
  return choices;
}

Values variables_of(const Yaml& owner) {
  Values values;
  const Yaml* variables = owner.find("variables");
  if (variables == nullptr) return values;
  for (const auto& entry : variables->entries) values.emplace_back(entry.key, entry.value.text);
  for (const auto& item : variables->items) {
    if (item.find("name") != nullptr) values.emplace_back(text_at(item, "name"), text_at(item, "value"));
  }
  return values;
}

std::vector<std::string> template_paths(const std::string& path, std::string_view bytes, bool with_steps) {
  std::vector<std::string> paths;
  if (decode_text_file(bytes).find("template") == std::string::npos) return paths;
  try {
    add_template_paths(parse_pipeline(bytes, path), path, with_steps, paths);
  } catch (const InputError&) {
    return {};  // the dialect reports it, if the file is ever read
  }
  return paths;
}

}  // namespace weft::dialects::azure
