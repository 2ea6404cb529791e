#include "runners/supervisor/diagnosis/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/yaml.hpp"

namespace weft::embedded {
std::string_view context_rules();
std::string_view machine_rules();
std::string_view build_rules();
std::string_view network_rules();
std::string_view setup_rules();
}  // namespace weft::embedded

namespace weft::supervisor {
namespace {

constexpr int kUsersPriority = 90;
constexpr size_t kMostPatterns = 5000;
/// One byte more than the finder needs, which halves its lookups.
constexpr size_t kShortestUsefulLiteral = Literals::kShortest + 1;
#ifdef _WIN32
constexpr char kPathSeparator = ';';
#else
constexpr char kPathSeparator = ':';
#endif

Rule::Kind kind_of(const Yaml& node) {
  // In the order of Rule::Kind.
  static const std::vector<std::string> names{"failure", "ending",        "hint",      "recovery",
                                              "noise",   "test-start",    "test-pass", "test-fail",
                                              "nested",  "nested-rescue", "step"};
  const auto found = std::ranges::find(names, node.as_text("`kind`"));
  if (found == names.end())
    throw InputError(node.place,
                     fmt::format("no kind of rule is called {}; {}", quote(node.text), suggest(node.text, names)));
  return static_cast<Rule::Kind>(found - names.begin());
}

Rule rule_from(const Yaml& node, bool built_in) {
  node.check_keys("a rule", {"name", "kind", "match", "unless", "cause", "retry", "priority", "advice", "explains",
                             "recovers", "ends-step", "last-line", "unless-after", "name-after", "more", "within"});
  const auto flag = [&](const char* key) {
    return node.find(key) != nullptr && node.find(key)->as_boolean(fmt::format("`{}`", key));
  };
  Rule rule{.name = fmt::format("{}:{}", fs::path(node.place.file).filename().string(), node.place.line),
            .retry = flag("retry"),
            .priority = kUsersPriority,
            .ends_step = flag("ends-step"),
            .last_line = flag("last-line"),
            .built_in = built_in};
  if (const Yaml* name = node.find("name")) rule.name = display_text(name->as_text("`name`"));
  if (const Yaml* kind = node.find("kind")) rule.kind = kind_of(*kind);
  if (const Yaml* cause = node.find("cause")) {
    rule.cause = parse_cause(cause->as_text("`cause`"), cause->place);
  } else if (rule.kind == Rule::Kind::test_fail) {
    rule.cause = Cause::test_failure;
  } else if (rule.kind <= Rule::Kind::hint) {
    throw InputError(node.place, "this rule has no `cause`; add one, such as `cause: network`");
  }
  if (const Yaml* within = node.find("within")) rule.within = parse_cause(within->as_text("`within`"), within->place);
  if (const Yaml* more = node.find("more")) rule.more = static_cast<int>(more->as_integer("`more`", 0, 10));
  if (const Yaml* priority = node.find("priority"))
    rule.priority = static_cast<int>(priority->as_integer("`priority`", 0, 100));
  const Yaml* advice = node.find("advice");
  rule.advice = advice != nullptr ? display_text(join(split(trim(advice->as_text("`advice`")), '\n'), " "))
                                  : general_advice(rule.cause);
  if (const Yaml* explains = node.find("explains")) {
    for (const auto& name : explains->as_texts("`explains`"))
      rule.explains.push_back(parse_cause(name, explains->place));
  }
  if (const Yaml* recovers = node.find("recovers")) rule.recovers = recovers->as_texts("`recovers`");
  if (const Yaml* after = node.find("unless-after")) rule.unless_after = after->as_texts("`unless-after`");
  if (rule.kind == Rule::Kind::recovery && rule.recovers.empty()) {
    throw InputError(node.place, "this recovery has no `recovers`; name causes or rules, as in `recovers: [network]`");
  }
  return rule;
}

std::vector<const Yaml*> patterns_in(const Yaml& rule) {
  const Yaml* match = rule.find("match");
  std::vector<const Yaml*> nodes;
  if (match != nullptr && !match->is_list()) nodes.push_back(match);
  if (match != nullptr) {
    for (const auto& item : match->items) nodes.push_back(&item);
  }
  if (nodes.empty() && rule.find("name-after") == nullptr)
    throw InputError(rule.place, "this rule has no `match`; give a regular expression or a list of them");
  return nodes;
}

void check_pattern(const Pattern& pattern, const Yaml& node) {
  if (const std::string error = pattern.error(); !error.empty()) {
    throw InputError(
        node.place, fmt::format("the rule for {} is not valid RE2: {}; put \\ before punctuation that is meant as text",
                                quote(node.text), display_text(error)));
  }
  if (pattern.matches("") && pattern.matches("x")) {
    throw InputError(node.place,
                     fmt::format("the pattern {} matches every line; give the text of the message", quote(node.text)));
  }
}

void check_references(const Yaml& node, const std::vector<std::unique_ptr<Rule>>& rules) {
  std::vector<std::string> valid;
  for (int cause = 0; cause <= static_cast<int>(Cause::unknown); ++cause)
    valid.push_back(to_string(static_cast<Cause>(cause)));
  for (const auto& rule : rules) valid.push_back(rule->name);
  for (const auto& name : node.as_texts("this key")) {
    if (std::ranges::count(valid, name) == 0) {
      throw InputError(node.place, fmt::format("no cause or rule is called {}; {}", quote(name), suggest(name, valid)));
    }
  }
}

}  // namespace

bool Rule::is_among(const std::vector<std::string>& names) const {
  const auto has = [&](const std::string& wanted) { return std::ranges::count(names, wanted) > 0; };
  return !names.empty() &&
         (has(name) || has(to_string(cause)) || has(to_string(within.value_or(broader_cause(cause)))));
}

Rules::Rules(const std::vector<RuleFile>& files) : files_(files) {
  std::vector<Yaml> references;
  for (const auto& file : files) read(file, false, references);
  read({"context.yml", std::string(embedded::context_rules())}, true, references);
  read({"machine.yml", std::string(embedded::machine_rules())}, true, references);
  read({"build.yml", std::string(embedded::build_rules())}, true, references);
  read({"network.yml", std::string(embedded::network_rules())}, true, references);
  read({"setup.yml", std::string(embedded::setup_rules())}, true, references);
  for (const auto& node : references) check_references(node, rules_);
  for (const auto& rule : rules_) {
    if (!rule->recovers.empty() && rule->kind != Rule::Kind::step) recoveries_.push_back(rule.get());
  }
  for (const bool recoveries : {false, true}) {
    for (const bool passes : {false, true}) indexes_.push_back(make_index(recoveries, passes));
  }
}

void Rules::read(const RuleFile& file, bool built_in, std::vector<Yaml>& references) {
  const Yaml document = parse_yaml(file.bytes, file.name);
  document.check_keys("a file of rules", {"rules"});
  const Yaml* list = document.find("rules");
  if (list == nullptr || list->is_null()) return;
  if (!list->is_list()) throw InputError(list->place, "`rules` must be a list; start each rule with `- match:`");
  for (const Yaml& node : list->items) {
    const Rule& rule = *rules_.emplace_back(std::make_unique<Rule>(rule_from(node, built_in)));
    for (const char* key : {"recovers", "unless-after"}) {
      if (const Yaml* names = node.find(key)) references.push_back(*names);
    }
    if (const Yaml* texts = node.find("name-after")) {
      for (auto& text : texts->as_texts("`name-after`"))
        patterns_.push_back(std::make_unique<Pattern>(std::move(text), rule, "", true));
    }
    const Yaml* unless = node.find("unless");
    for (const Yaml* match : patterns_in(node)) {
      if (patterns_.size() >= kMostPatterns)
        throw InputError(match->place, fmt::format("more than {} patterns; use fewer", kMostPatterns));
      patterns_.push_back(std::make_unique<Pattern>(match->as_text("`match`"), rule,
                                                    unless != nullptr ? unless->as_text("`unless`") : ""));
      if (!built_in) check_pattern(*patterns_.back(), *match);
      if (rule.kind == Rule::Kind::noise) noise_.push_back(patterns_.back().get());
    }
  }
}

PatternIndex Rules::make_index(bool recoveries, bool passes) const {
  PatternIndex index;
  std::vector<std::string> all;
  for (size_t i = 0; i < patterns_.size(); ++i) {
    const Rule& rule = patterns_[i]->rule();
    if (rule.kind == Rule::Kind::noise || rule.last_line) continue;
    if ((rule.kind == Rule::Kind::recovery && !recoveries) || (rule.kind == Rule::Kind::test_pass && !passes)) continue;
    const std::string& text = patterns_[i]->text();
    const auto literals = patterns_[i]->is_plain() ? std::vector{text} : required_literals(text);
    if (std::ranges::any_of(literals, [](const auto& literal) { return literal.size() < kShortestUsefulLiteral; })) {
      index.unfiltered.push_back(i);
      continue;
    }
    all.insert(all.end(), literals.begin(), literals.end());
    index.owners.resize(all.size(), i);
  }
  index.literals.emplace(std::move(all), true);
  return index;
}

std::shared_ptr<const Rules> Rules::built_in() {
  static const auto rules = std::make_shared<const Rules>(std::vector<RuleFile>());
  return rules;
}

std::shared_ptr<const Rules> Rules::find(const fs::path& directory, const std::vector<std::string>& given) {
  std::vector<std::string> paths = given;
  for (auto& path : split(environment("WEFT_RULES").value_or(""), kPathSeparator)) {
    if (!path.empty()) paths.push_back(std::move(path));
  }
  std::error_code absent;
  if (const fs::path own = directory / ".weft" / "rules.yml"; fs::exists(own, absent)) paths.push_back(own.string());
  if (paths.empty()) return nullptr;
  std::vector<RuleFile> files;
  files.reserve(paths.size());
  for (const auto& path : paths) files.push_back({path, read_file(path, 1 << 20)});
  return std::make_shared<const Rules>(files);
}

bool Rules::matches(const Rule& rule, std::string_view line) const {
  return std::ranges::any_of(patterns_,
                             [&](const auto& pattern) { return &pattern->rule() == &rule && pattern->matches(line); });
}

bool Rules::is_noise(std::string_view line, bool built_in_too) const {
  return std::ranges::any_of(
      noise_, [&](const Pattern* noise) { return (built_in_too || !noise->rule().built_in) && noise->matches(line); });
}

}  // namespace weft::supervisor
