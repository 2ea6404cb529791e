#pragma once

#include <string>
#include <string_view>

#include "common/json.hpp"
#include "common/yaml.hpp"

namespace weft::dialects::cccl {

/// What CCCL's matrix says beside its workflows: tags, toolkits, compilers, jobs, projects and GPUs.
/// Each call throws InputError for a name that its table lacks.
class Tables {
 public:
  explicit Tables(const Yaml& root) : root_(root) {}

  const Yaml& table(std::string_view name) const;

  /// The entry's tags, with whole numbers as numbers.
  Json read_entry(const Yaml& entry) const;
  /// The same with the defaults of the tags that it lacks.
  Json with_defaults(const Yaml& entry) const;
  /// Turns such as `12.X` and `gcc` into versions.
  void resolve_aliases(Json& row, const Place& place) const;
  /// Settles `sm: gpu` and `std: all`, adds the jobs that the row's jobs need, and applies its project's `job_map`.
  void derive(Json& row, const Place& place) const;

 private:
  struct Compiler {
    std::string name;  ///< such as gcc13
    const Yaml* facts;
  };

  Compiler host_compiler(const std::string& text, const Place& place) const;
  Json supported_standards(const Json& row, const Place& place) const;
  void derive_jobs(Json& row, const Place& place) const;

  const Yaml& root_;
};

}  // namespace weft::dialects::cccl
