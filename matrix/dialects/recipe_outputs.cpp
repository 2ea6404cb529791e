#include "matrix/dialects/recipe_outputs.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/yaml.hpp"
#include "matrix/dialects/selector.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::dialects {
namespace {

/// In order, so that `min` is "and".
enum class Holds { no, perhaps, yes };

Holds negated(Holds holds) { return holds == Holds::perhaps ? holds : holds == Holds::no ? Holds::yes : Holds::no; }

/// Evaluates what it can. Whatever reads a name that it lacks is unknown, and no error.
class RecipeScope {
 public:
  RecipeScope(selectors::Language language, const Values& variant) : scope_{language} {
    static const RE2 conda_platform("(linux|osx|win)-[a-z0-9]+");
    for (const char* key : {"platform", "target_platform"}) {
      const std::string* platform = find_value(variant, key);
      if (platform != nullptr && RE2::FullMatch(*platform, conda_platform))
        scope_ = selectors::scope_for(language, *platform, {});
    }
    for (const auto& [name, value] : variant) scope_.names[name] = value;
  }

  std::optional<Json> value(std::string_view expression) const {
    // The builder's environment is not this one.
    if (expression.find("env.") != std::string::npos || expression.find("environ") != std::string::npos)
      return std::nullopt;
    try {
      std::vector<std::string> unknown;
      Json value = selectors::evaluate(expression, scope_, unknown);
      return unknown.empty() ? std::optional(std::move(value)) : std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  Holds holds(std::string_view condition) const {
    const auto verdict = value(condition);
    return !verdict ? Holds::perhaps : selectors::is_true(*verdict) ? Holds::yes : Holds::no;
  }

  std::optional<Json> render(std::string_view text) const {
    const Pieces pieces = cut_at_expressions(text, "'\"");
    if (pieces.is_one_expression()) return value(pieces.expressions[0]);
    std::string rendered = pieces.literals[0];
    for (size_t at = 0; at < pieces.expressions.size(); ++at) {
      const auto part = value(pieces.expressions[at]);
      if (!part || rendered.size() > kMaxExpressionBytes) return std::nullopt;
      rendered += selectors::to_text(*part) + pieces.literals[at + 1];
    }
    return rendered;
  }

  void set(const std::string& name, const std::optional<Json>& value) {
    scope_.names.erase(name);
    if (value) scope_.names[name] = *value;
  }

 private:
  selectors::Scope scope_;
};

void add_output(const std::optional<Json>& name, const Place& place, Holds built, std::vector<RecipeOutput>& outputs) {
  if (name && name->is_string() && built != Holds::no) outputs.push_back({*name, place, built == Holds::yes});
}

/// rattler-build's recipe.yaml.
class NewRecipe {
 public:
  NewRecipe(const Yaml& root, const Values& variant) : scope_(selectors::Language::jinja, variant) {
    if (const Yaml* context = root.find("context")) {
      for (const YamlEntry& entry : context->entries) scope_.set(entry.key, context_value(entry.value));
    }
    const Yaml* listed = root.find("outputs");
    add(listed != nullptr ? *listed : root, unless_skipped(root));
  }

  std::vector<RecipeOutput> outputs;

 private:
  std::optional<Json> context_value(const Yaml& node) const {
    if (!node.is_scalar()) return std::nullopt;
    if (!node.quoted && (node.text == "true" || node.text == "false")) return node.text == "true";
    return scope_.render(node.text);
  }

  Holds unless_skipped(const Yaml& output) const {
    const Yaml* build = output.find("build");
    const Yaml* skip = build != nullptr ? build->find("skip") : nullptr;
    if (skip == nullptr) return Holds::yes;
    Holds built = Holds::yes;
    for (const Yaml& condition : skip->is_list() ? skip->items : std::vector{*skip})
      built = std::min(built, negated(scope_.holds(condition.text)));
    return built;
  }

  void add(const Yaml& node, Holds built) {
    for (const Yaml& item : node.items) add(item, built);
    if (const Yaml* condition = node.find("if")) {
      const Holds holds = scope_.holds(condition->text);
      if (const Yaml* then = node.find("then")) add(*then, std::min(built, holds));
      if (const Yaml* otherwise = node.find("else")) add(*otherwise, std::min(built, negated(holds)));
    }
    const Yaml* package = node.find("package");
    const Yaml* name = package != nullptr ? package->find("name") : nullptr;
    if (name != nullptr)
      add_output(scope_.render(name->text), name->place, std::min(built, unless_skipped(node)), outputs);
  }

  RecipeScope scope_;
};

/// conda-build's meta.yaml, which is YAML only once its Jinja has run, and so is read by the line.
class OldRecipe {
 public:
  OldRecipe(const std::string& path, const std::string& bytes, const Values& variant)
      : jinja_(selectors::Language::jinja, variant), python_(selectors::Language::python, variant) {
    int number = 0;
    for (const std::string& line : split(decode_text_file(bytes), '\n')) read_line(line, {path, ++number});
  }

  std::vector<RecipeOutput> outputs() const {
    std::vector<RecipeOutput> found;
    for (const Output& output : listed_.empty() ? std::vector{whole_} : listed_)
      add_output(output.name, output.place, std::min(output.built, whole_.built), found);
    return found;
  }

 private:
  struct Output {
    std::optional<Json> name;
    Place place;
    Holds built = Holds::yes;
  };
  struct Block {
    Holds holds;
    Holds is_left;  ///< no earlier branch was taken
  };

  void read_line(const std::string& line, const Place& place) {
    static const RE2 selector(R"(#\s*\[(.*)\]\s*$)", RE2::Latin1);
    static const RE2 statement(R"(^\s*\{%-?\s*(\w+)\s*(.*?)\s*-?%\}(.*))", RE2::Latin1);
    static const RE2 key(R"(^( *(- +)?)([\w-]+):\s*(.*?)\s*(#.*)?$)", RE2::Latin1);
    Holds holds = Holds::yes;
    for (const Block& block : blocks_) holds = std::min(holds, block.holds);
    if (std::string condition; RE2::PartialMatch(line, selector, &condition))
      holds = std::min(holds, python_.holds(condition));
    std::string first, second, third, fourth;
    if (RE2::PartialMatch(line, statement, &first, &second, &third)) {
      read_statement(first, second, holds);
      // As in {% if cuda %}{% set suffix = "-cuda" %}{% endif %}.
      if (blocks_.size() < kDeepest && third.size() < kLongestRest) read_line(third, place);
    } else if (holds != Holds::no && RE2::PartialMatch(line, key, &first, &second, &third, &fourth)) {
      read_key(first.size(), !second.empty(), third, fourth, holds, place);
    }
  }

  void read_statement(const std::string& word, const std::string& rest, Holds holds) {
    if (word == "set" && holds != Holds::no) {
      const size_t equals = rest.find('=');
      const bool is_known = holds == Holds::yes && equals != std::string::npos;
      jinja_.set(std::string(trim(rest.substr(0, equals))),
                 is_known ? jinja_.value(rest.substr(equals + 1)) : std::nullopt);
    }
    if (word == "for") blocks_.push_back({Holds::perhaps, Holds::perhaps});
    if (word == "if") blocks_.push_back({Holds::no, Holds::yes});
    if (blocks_.empty()) return;
    if (word == "if" || word == "elif" || word == "else") {
      const Holds branch = word == "else" ? Holds::yes : jinja_.holds(rest);
      const Holds is_left = blocks_.back().is_left;
      blocks_.back() = {std::min(is_left, branch), std::min(is_left, negated(branch))};
    }
    if (word == "endif" || word == "endfor" || blocks_.size() > kDeepest) blocks_.pop_back();
  }

  void read_key(size_t indent, bool starts_item, const std::string& key, const std::string& text, Holds holds,
                const Place& place) {
    if (indent == 0) section_ = key;
    if (section_ == "outputs" && starts_item && (listed_.empty() || indent == item_indent_)) {
      item_indent_ = indent;
      listed_.push_back({.built = holds});
    }
    const bool in_output = section_ == "outputs" && !listed_.empty();
    Output& output = in_output ? listed_.back() : whole_;
    if (key == "name" && (in_output ? indent == item_indent_ : section_ == "package")) {
      const bool is_quoted = text.size() > 1 && (text[0] == '"' || text[0] == '\'');
      const std::string name = is_quoted ? text.substr(1, text.size() - 2) : text;
      if (name.find("{%") == std::string::npos) output.name = jinja_.render(replace_all(name, "{{", "${{"));
      output.place = place;
      output.built = std::min(output.built, holds);
    }
    if (key == "skip" && lower(text) != "false" && (in_output || section_ == "build")) {
      const Holds skipped = lower(text) == "true" ? holds : Holds::perhaps;
      output.built = std::min(output.built, negated(skipped));
    }
  }

  static constexpr size_t kDeepest = 64;
  static constexpr size_t kLongestRest = 1000;

  RecipeScope jinja_;
  RecipeScope python_;
  std::vector<Block> blocks_;
  std::string section_;
  size_t item_indent_ = 0;
  Output whole_;
  std::vector<Output> listed_;
};

}  // namespace

std::vector<RecipeOutput> recipe_outputs(const std::string& path, const std::string& bytes, const Values& variant) {
  if (path.ends_with("meta.yaml")) return OldRecipe(path, bytes, variant).outputs();
  return NewRecipe(parse_yaml(bytes, path), variant).outputs;
}

}  // namespace weft::dialects
