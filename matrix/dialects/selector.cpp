#include "matrix/dialects/selector.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "common/error.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/selector_syntax.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::dialects::selectors {
namespace {

// conda-build takes these from the Python that runs it; a plan must not depend on that.
constexpr int kPythonVersion = 312;
constexpr int kNumpyVersion = 126;

Json undefined() { return Json::value_t::discarded; }

class SelectorEvaluator {
 public:
  SelectorEvaluator(const Scope& scope, std::vector<std::string>& unknown) : scope_(scope), unknown_(unknown) {}

  Json value(const Term& term) {
    const auto& operands = term.operands;
    switch (term.kind) {
      case Term::Kind::literal: return term.literal;
      case Term::Kind::name: return look_up(term.text);
      case Term::Kind::list: return values(term);
      case Term::Kind::negation: return !is_true(defined(operands[0]));
      case Term::Kind::operation: return apply_operator(term.text, values(term));
      case Term::Kind::call: return call(term);
      case Term::Kind::choice:
        if (is_true(defined(operands[1]))) return value(operands[0]);
        return operands.size() > 2 ? value(operands[2]) : Json("");
      case Term::Kind::conjunction:
      case Term::Kind::disjunction: break;
    }
    Json left = defined(operands[0]);
    return is_true(left) == (term.kind == Term::Kind::disjunction) ? std::move(left) : value(operands[1]);
  }

 private:
  Json look_up(const std::string& name) {
    if (name == "os.environ" || name == "environ") return scope_.environment;
    if (scope_.names.contains(name)) return scope_.names[name];
    unknown_.push_back(name);
    return scope_.language == Language::python ? Json(false) : undefined();
  }

  Json defined(const Term& term) {
    Json result = value(term);
    if (result.is_discarded()) throw InputError(quote(unknown_.back()) + " is undefined");
    size_ += size_of(result);
    if (size_ > kMaxExpressionBytes) throw InputError("its values are too large");
    return result;
  }

  std::vector<Json> values(const Term& term) {
    std::vector<Json> all;
    all.reserve(term.operands.size());
    for (const auto& operand : term.operands) all.push_back(defined(operand));
    return all;
  }

  // A test for an undefined name is no mistake.
  Json probe(const Term& term) {
    const size_t known = unknown_.size();
    Json result = value(term);
    unknown_.resize(known);
    return result;
  }

  Json call(const Term& term) {
    const std::string& name = term.text;
    if ((name == "defined" || name == "undefined") && !term.operands.empty()) {
      return probe(term.operands[0]).is_discarded() == (name == "undefined");
    }
    if (name == "default" && term.operands.size() > 1) {
      Json given = probe(term.operands[0]);
      return given.is_discarded() ? value(term.operands[1]) : std::move(given);
    }
    std::vector<Json> operands = values(term);
    if (operands.empty()) throw InputError(quote(name) + " needs more arguments");
    if (name == "env.exists") return apply_operator("in", {operands[0], scope_.environment});
    if (name == "env.get" && operands.size() == 1) return apply_operator("[]", {scope_.environment, operands[0]});
    const bool reads_environment = name == "env.get" || name == "os.getenv";
    if (reads_environment) operands.insert(operands.begin(), scope_.environment);
    // rattler-build's stand-in for os.environ.get gives text for a variable that is not set.
    if (name == "get" && operands.size() == 2 && scope_.language == Language::jinja) operands.emplace_back("");
    return apply_function(reads_environment ? "get" : name, operands);
  }

  const Scope& scope_;
  std::vector<std::string>& unknown_;
  size_t size_ = 0;
};

void add_python_names(Json& names, const std::string& platform, const std::string& system) {
  for (const char* name : {"py2k", "py26", "py27", "py33", "py34", "py35", "py36", "nomkl", "luajit"})
    names[name] = false;
  names["py3k"] = true;
  names["py"] = kPythonVersion;
  names["np"] = kNumpyVersion;
  names["os.sep"] = "/";
  names["os.pathsep"] = ":";
  names["arm"] = platform.starts_with("linux-arm");
  names["unix"] = system == "linux" || system == "osx" || system == "emscripten";
  names["x86"] = platform.ends_with("-32") || platform.ends_with("-64");
}

void add_jinja_names(Json& names, const std::string& platform, const std::string& system) {
  for (const char* name : {"osx64", "osxarm64", "winarm64", "linuxaarch64", "linuxppc64le", "linuxppc64", "linuxs390x",
                           "linuxriscv64", "linuxarmv6l", "linuxarmv7l", "emscriptenwasm32", "wasiwasm32"}) {
    names[name] = name == replace_all(platform, "-", "");
  }
  names["unix"] = system == "linux" || system == "osx" || system == "emscripten" || system == "freebsd";
  names["x86"] = platform.ends_with("-32");
  names["target_platform"] = platform;
  names["host_platform"] = platform;
}

}  // namespace

Scope scope_for(Language language, const std::string& platform, const Values& environment) {
  static const RE2 pattern("(linux|osx|win|emscripten|wasi|freebsd|zos)-([a-z0-9]+)");
  std::string system;
  std::string machine;
  if (!RE2::FullMatch(platform, pattern, &system, &machine) && platform != "noarch") {
    throw InputError(fmt::format("{} is no conda platform; {}", quote(platform),
                                 suggest(platform, {"linux-64", "linux-aarch64", "linux-ppc64le", "osx-64", "osx-arm64",
                                                    "win-64", "win-arm64"})));
  }
  Scope scope{language};
  Json& names = scope.names;
  for (const auto& [name, value] : environment) scope.environment[name] = value;
  for (const char* name : {"linux", "osx", "win", "emscripten", "wasi", "freebsd", "zos"}) names[name] = system == name;
  for (const char* name :
       {"aarch64", "arm64", "armv6l", "armv7l", "loongarch64", "ppc64", "ppc64le", "riscv64", "s390x", "wasm32", "z"}) {
    names[name] = machine == name;
  }
  for (const char* name : {"linux32", "linux64", "win32", "win64"}) names[name] = system + machine == name;
  names["x86_64"] = machine == "64";
  names["build_platform"] = scope.environment.value("BUILD_PLATFORM", platform);
  if (language == Language::python) {
    add_python_names(names, platform, system);
    names.update(scope.environment);
  } else {
    add_jinja_names(names, platform, system);
  }
  return scope;
}

Json evaluate(std::string_view text, const Scope& scope, std::vector<std::string>& unknown) {
  return SelectorEvaluator(scope, unknown).value(parse_selector(text));
}

bool is_true(const Json& value) {
  if (value.is_string()) return !value.get_ref<const std::string&>().empty();
  if (value.is_structured()) return !value.empty();
  return value.is_boolean() ? value.get<bool>() : value.is_number() && value.get<double>() != 0;
}

std::string to_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? "none" : dump_json(value);
}

}  // namespace weft::dialects::selectors
