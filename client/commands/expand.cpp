#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <iterator>
#include <string>
#include <vector>

#include "client/command.hpp"
#include "client/context_option.hpp"
#include "client/display/table.hpp"
#include "client/matrix_files.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "matrix/dialects/source.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::client {
namespace {

using dialects::Condition;

std::vector<std::string> comma_separated(const Arguments& arguments, const std::string& name) {
  std::vector<std::string> all;
  for (const auto& given : arguments.values(name)) {
    for (const auto& part : split(given, ',')) {
      if (!trim(part).empty()) all.emplace_back(trim(part));
    }
  }
  return all;
}

Condition parse_row_condition(const std::string& text) {
  const size_t at = text.find_first_of("=!~<>");
  if (at == 0 || at == std::string::npos || (text[at] == '!' && text[at + 1] != '=')) {
    throw InputError(
        fmt::format("--where {}: write NAME=VALUE, NAME!=VALUE, NAME~VERSION or NAME>=VERSION", quote(text)));
  }
  const std::string name = text.substr(0, at);
  if (text[at] == '=') return {name, Condition::Test::any_of, {text.substr(at + 1)}};
  if (text[at] == '!') return {name, Condition::Test::none_of, {text.substr(at + 2)}};
  const bool tilde_is_operator = text[at] != '~' || text[at + 1] == '=';
  return {name, Condition::Test::version, {text.substr(tilde_is_operator ? at : at + 1)}};
}

// {"NAME": "value"} or {"NAME": ["one", "another"]}.
std::vector<Condition> conditions_of_object(const std::string& text) {
  const Json object = parse_json(text, "--where");
  std::vector<Condition> all;
  for (const auto& item : object.items()) {
    Condition condition{item.key(), Condition::Test::any_of, {}};
    for (const Json& value : item.value().is_array() ? item.value() : Json::array({item.value()})) {
      if (value.is_structured() || value.is_number_float()) {
        throw InputError(
            fmt::format("--where gives {} for {}; give text, in quotes", quote(dump_json(value)), quote(item.key())));
      }
      condition.operands.push_back(expressions::to_text(value));
    }
    all.push_back(std::move(condition));
  }
  return all;
}

// A comma starts another test only where a name and an operator follow, so CUDA>=12,<13 and ARCHS=75,80 stay whole.
std::vector<std::string> separate_tests(const std::string& text) {
  std::vector<std::string> tests;
  for (const std::string& part : split(text, ',')) {
    const size_t at = part.find_first_of("=!~<>");
    const bool is_test = at != std::string::npos && std::isalpha(static_cast<unsigned char>(part[0])) != 0;
    if (is_test || tests.empty()) {
      tests.push_back(part);
    } else {
      tests.back() += "," + part;
    }
  }
  return tests;
}

std::vector<Condition> given_conditions(const Arguments& arguments) {
  std::vector<Condition> all;
  for (const auto& text : arguments.values("where")) {
    if (trim(text).starts_with('{')) {
      std::ranges::move(conditions_of_object(text), std::back_inserter(all));
    } else {
      std::ranges::transform(separate_tests(text), std::back_inserter(all), parse_row_condition);
    }
  }
  return all;
}

// Several values for one name are alternatives.
std::vector<Condition> row_conditions(const Arguments& arguments) {
  std::vector<Condition> all;
  for (const Condition& next : given_conditions(arguments)) {
    const auto earlier = std::ranges::find_if(all, [&](const Condition& other) {
      return other.name == next.name && other.test == next.test && next.test == Condition::Test::any_of;
    });
    if (earlier == all.end()) {
      all.push_back(next);
    } else {
      earlier->operands.insert(earlier->operands.end(), next.operands.begin(), next.operands.end());
    }
  }
  return all;
}

dialects::Source source_from(const Arguments& arguments) {
  dialects::Source source;
  for (const auto& path : arguments.values("FILE")) source.paths.push_back(dialects::normal_path(path));
  if (const auto name = arguments.value("from")) source.dialect = dialects::parse_dialect(*name);
  source.job = arguments.value("job").value_or("");
  source.context = read_context(arguments);
  source.parameters = arguments.has("parameters");
  source.reject = comma_separated(arguments, "reject");
  source.platforms = comma_separated(arguments, "platform");
  source.env = arguments.pairs("env");
  source.path = arguments.value("path").value_or("");
  source.where = row_conditions(arguments);
  source.newest = comma_separated(arguments, "newest");
  source.per = comma_separated(arguments, "per");
  source.keys = comma_separated(arguments, "keys");
  if (const auto text = arguments.value("first")) {
    source.first = std::max<int64_t>(parse_integer(*text).value_or(0), 0);
    if (source.first == 0U) throw InputError(fmt::format("--first {}: give a number from 1 up", quote(*text)));
  }
  return source;
}

void set_row_values(const Values& assignments, dialects::Expansion& expansion) {
  for (const auto& [name, text] : assignments) {
    const auto value = expressions::Template::parse(text);
    for (const auto& expression : value.expressions()) expression.check_contexts({"matrix"});
    for (auto& record : expansion.records) record.values[name] = value.evaluate({{"matrix", record.values}});
  }
}

std::string rows_table(const dialects::Expansion& expansion) {
  std::vector<Values> rows;
  std::vector<std::string> names;
  for (const auto& record : expansion.records) {
    for (const auto& [name, value] : rows.emplace_back(flatten(record))) {
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
  }
  std::vector<std::string> headings(names.size());
  std::ranges::transform(names, headings.begin(), display_text);
  Table table(headings);
  for (const auto& row : rows) {
    std::vector<Cell> cells;
    for (const auto& name : names) {
      const std::string* value = find_value(row, name);
      if (value == nullptr) {
        cells.emplace_back("-");
      } else {
        cells.emplace_back(value->empty() ? "''" : *value);
      }
    }
    table.add(std::move(cells));
  }
  return table.text();
}

int run_expand(const Arguments& arguments) {
  const dialects::Source source = source_from(arguments);
  dialects::Files files;
  read_matrix_files(source.paths, {}, files);
  dialects::Expansion expansion = dialects::expand(source, files);
  set_row_values(arguments.pairs("set"), expansion);

  for (const auto& warning : expansion.warnings) fmt::print(stderr, "weft: warning: {}\n", display_text(warning));
  if (arguments.has("json")) {
    print_json(to_json(expansion));
  } else {
    fmt::print("{}", rows_table(expansion));
    std::fflush(stdout);
    fmt::print(stderr, "{} in the {} dialect\n", counted(expansion.records.size(), "row"),
               to_string(expansion.dialect));
  }
  return kExitPassed;
}

}  // namespace

Command expand_command() {
  return {
      "expand",
      "Print another tool's matrix as rows",
      {{"FILE", "", "A workflow, pipeline, list or feedstock folder; variant files go lowest priority first", true,
        true},
       {"--from", "DIALECT", "github, azure, conda, rattler, feedstock, list or cccl; guessed where it is plain"},
       {"--job", "NAME", "github, azure: the job, where several have a matrix"},
       {"--context", "JSON", "github, azure: an object of the values that expressions read, or @FILE"},
       {"--parameters", "", "azure: the combinations of the pipeline's parameters"},
       {"--reject", "A,B", "azure: drop the combinations for which one of these variables is true", true},
       {"--platform", "PLATFORM", "conda, rattler (default linux-64), feedstock", true},
       {"--env", "K=V", "conda, rattler: a variable for selectors, which see no others", true},
       {"--path", "A.B", "list, cccl: the keys that lead to the list"},
       {"--where", "TEST", "Keep rows by NAME=VALUE, NAME!=VALUE, NAME~VERSION, NAME>=VERSION or a JSON object", true},
       {"--newest", "A,B", "Keep the row with the highest versions here", true},
       {"--per", "A,B:major", "Apply --newest to each group of rows that agree here", true},
       {"--first", "N", "Keep the first N rows"},
       {"--keys", "A,B", "Cut the rows down to these keys, without duplicates", true},
       {"--set", "K=V", "Add a value to each row; ${{ }} in it reads matrix", true},
       {"--json", "", "Print an array of rows"}},
      {"weft expand .github/workflows/ci.yml --job test",
       "weft expand pinning.yaml recipe/conda_build_config.yaml --platform osx-arm64 --keys python,mpi",
       "weft expand ci/test-matrix.yml --path linux.pull-request --newest PY_VER --per CUDA_VER:major"},
      run_expand};
}

}  // namespace weft::client
