#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/dialects/dialect.hpp"

/// What `weft expand` and a spec's `from` have in common.
namespace weft::dialects {

enum class Dialect { github, azure, conda, rattler, feedstock, list, cccl };

std::string_view to_string(Dialect dialect);
/// Throws InputError with the nearest name.
Dialect parse_dialect(std::string_view name, const Place& place = {});

/// A test of one value of a row. A row that lacks the value has it empty.
struct Condition {
  enum class Test { any_of, none_of, version };

  std::string name;
  Test test = Test::any_of;
  std::vector<std::string> operands;  ///< for `version`, one range
  Place place;
};

/// Which files to read, how, and which of their rows to keep.
struct Source {
  std::vector<std::string> paths;  ///< keys of Files, or folders; lowest priority first
  std::optional<Dialect> dialect;  ///< guessed where absent
  Place place;

  std::string job;                     ///< github, azure
  Json context = Json::object();       ///< github, azure
  bool parameters = false;             ///< azure: the combinations of the parameters, in place of a job's legs
  std::vector<std::string> reject;     ///< azure: variables that refuse a combination when true
  std::vector<std::string> platforms;  ///< conda, rattler, feedstock
  Values env;                          ///< conda, rattler
  std::string path;                    ///< list, cccl: keys joined by dots

  /// The filters, in the order in which they apply.
  std::vector<Condition> where;
  std::vector<std::string> newest;  ///< keeps the row with the highest versions here,
  std::vector<std::string> per;     ///< in each group by NAME, NAME:major or NAME:minor
  std::optional<size_t> first;
  std::vector<std::string> keys;  ///< cuts the rows down to these, without duplicates
};

/// A row with the types and nesting that its own tool gives it.
struct Record {
  Values heading;  ///< what names it: an Azure leg, or a feedstock's job
  Json values = Json::object();
  Place place;
};

struct Expansion {
  Dialect dialect = Dialect::list;
  std::vector<Record> records;  ///< never empty
  std::vector<std::string> warnings;
};

/// Throws InputError for what the tool itself refuses, for no rows, and for more than 100,000.
Expansion expand(const Source& source, const Files& files);

/// The heading, then the values as text; a nested one is named `outer-inner`.
Values flatten(const Record& record);

/// The document of `weft expand --json`.
Json to_json(const Expansion& expansion);

/// A path as a key of Files.
std::string normal_path(std::string_view path);

/// What else reading `path` may need, where it exists: an Azure pipeline's templates, a feedstock's other parts.
std::vector<std::string> related_paths(const std::string& path, const Files& files);

}  // namespace weft::dialects
