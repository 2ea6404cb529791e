#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "common/states.hpp"
#include "common/yaml.hpp"
#include "runners/supervisor/diagnosis/literals.hpp"

namespace re2 {
class RE2;
}

namespace weft::supervisor {

/// What a matching line means. docs/rules.md describes each key.
struct Rule {
  enum class Kind {
    failure,
    ending,
    hint,
    recovery,
    noise,
    test_start,
    test_pass,
    test_fail,
    nested,
    nested_rescue,
    step
  };

  std::string name;
  Kind kind = Kind::failure;
  Cause cause = Cause::unknown;
  /// The broader cause that also covers it, where that is not the usual one: see `covers`.
  std::optional<Cause> within;
  bool retry = false;
  int priority = 0;
  std::string advice;
  /// How many lines after its own belong to the evidence.
  int more = 0;
  /// A hint stands for the cause where the job was cut off with one of these.
  std::vector<Cause> explains;
  /// Names of rules, or of causes, whose earlier lines no longer count.
  std::vector<std::string> recovers;
  /// Names of rules or causes that, while one of their lines counts, keep this rule from matching.
  std::vector<std::string> unless_after;
  bool ends_step = false;
  /// Tried only on a last line that has no line end.
  bool last_line = false;
  bool built_in = false;

  /// By its own name, or by a cause that covers its own.
  bool is_among(const std::vector<std::string>& names) const;
};

/// A regular expression on bytes. Built-in ones are compiled when a line first holds their literal.
class Pattern {
 public:
  /// With `plain`, `text` is no expression but what comes right before a test's name, which is its one group.
  Pattern(std::string text, const Rule& rule, std::string unless, bool plain = false);
  ~Pattern();

  const Rule& rule() const { return rule_; }
  const std::string& text() const { return text_; }
  bool is_plain() const { return plain_; }
  /// Empty if it and its `unless` compile.
  std::string error() const;
  bool matches(std::string_view line) const;
  /// The text of its groups in a line that it matches.
  std::vector<std::string_view> groups(std::string_view line) const;

 private:
  void compile() const;

  std::string text_;
  std::string unless_text_;
  const Rule& rule_;
  bool plain_;
  mutable std::once_flag compiled_;
  mutable std::unique_ptr<re2::RE2> expression_;
  mutable std::unique_ptr<re2::RE2> unless_;
};

/// Patterns, with a way to find the few that a line could match.
struct PatternIndex {
  std::optional<Literals> literals;
  /// The pattern of each literal.
  std::vector<size_t> owners;
  /// Those with no literal, which are tried on every line.
  std::vector<size_t> unfiltered;
};

struct RuleFile {
  std::string name;
  std::string bytes;
};

/// Immutable, so threads may share it.
class Rules {
 public:
  /// The user's rules, in order, then the built-in ones. Throws InputError with the place.
  explicit Rules(const std::vector<RuleFile>& files);

  static std::shared_ptr<const Rules> built_in();
  /// With the files in `given`, in $WEFT_RULES, and in .weft/rules.yml under `directory`. Null where there is none.
  static std::shared_ptr<const Rules> find(const fs::path& directory, const std::vector<std::string>& given = {});

  /// The user's.
  const std::vector<RuleFile>& files() const { return files_; }
  /// In the order in which they are tried.
  const std::vector<std::unique_ptr<Pattern>>& patterns() const { return patterns_; }
  /// Recoveries and passing tests match common lines, so they are searched for only while they can change something.
  const PatternIndex& index(bool recoveries, bool passes) const {
    return indexes_[(recoveries ? 2 : 0) + (passes ? 1 : 0)];
  }
  /// Whether a noise rule matches. Built-in noise never silences a user's rule, so it can be left out.
  bool is_noise(std::string_view line, bool built_in_too = true) const;
  bool matches(const Rule& rule, std::string_view line) const;
  /// The rules that have `recovers`.
  const std::vector<const Rule*>& recoveries() const { return recoveries_; }

 private:
  void read(const RuleFile& file, bool built_in, std::vector<Yaml>& references);
  PatternIndex make_index(bool recoveries, bool passes) const;

  std::vector<RuleFile> files_;
  std::vector<std::unique_ptr<Rule>> rules_;
  std::vector<std::unique_ptr<Pattern>> patterns_;
  std::vector<const Pattern*> noise_;
  std::vector<const Rule*> recoveries_;
  std::vector<PatternIndex> indexes_;
};

/// For each top-level alternative of a regular expression, the longest text that every match of it holds.
std::vector<std::string> required_literals(std::string_view pattern);

/// For a rule that has none of its own.
std::string general_advice(Cause cause);

}  // namespace weft::supervisor
