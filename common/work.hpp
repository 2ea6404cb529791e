#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/json.hpp"
#include "common/units.hpp"

namespace weft {

/// Names with text values, in order: a matrix row, parameters or variables.
using Values = std::vector<std::pair<std::string, std::string>>;

const std::string* find_value(const Values& values, std::string_view name);
Json values_to_json(const Values& values);
Values values_from_json(const Json& object);

/// The variable that carries a value to a job: ("MATRIX", "cuda-major") gives MATRIX_CUDA_MAJOR.
std::string variable_name(std::string_view prefix, std::string_view name);

struct Step {
  std::string name;
  std::string run;
  bool operator==(const Step&) const = default;
};

/// Whether a job's compiles go through the compile store. With `cold`, nothing of an earlier run is read.
enum class CacheUse { off, on, cold };

/// What a checkout has beyond the files of one commit.
struct Checkout {
  bool submodules = false;  ///< recursive
  bool history = false;     ///< all commits and tags
  bool lfs = false;
  bool operator==(const Checkout&) const = default;
};

struct Container {
  std::string image;                 ///< empty: the job runs on the runner itself
  std::vector<std::string> options;  ///< further arguments of `docker run`
  bool operator==(const Container&) const = default;
};

constexpr int kMostLegs = 100;
constexpr int kMostSpread = 64;

/// What a job does on its runner, with every expression evaluated. Jobs that agree share one.
struct Work {
  std::vector<Step> steps;  ///< `run` is one step named "run"
  std::string setup;
  std::string shell;  ///< empty: bash -eo pipefail
  Values env;
  std::vector<std::string> secrets;
  std::vector<std::string> artifacts;
  std::optional<Duration> timeout;
  std::optional<Duration> stall;
  std::vector<std::string> rescue;
  std::optional<Duration> kill_after;  ///< from SIGTERM to SIGKILL
  CacheUse cache = CacheUse::off;
  int resume = 1;                      ///< the most sessions that an attempt may take, one after another
  int spread = 1;                      ///< how many sessions work on it at once
  std::optional<size_t> helped_steps;  ///< how many of the steps helpers run; unset: all
  Checkout checkout;                   ///< the same for all jobs of a run
  Container container;
  std::vector<std::string> keep;  ///< further artifacts of a job that fails
  Json check;                     ///< rules for its artifacts; null without any
  Json reuse;  ///< {paths, key}, and from the planner `cold` and `seen`; null where no earlier result is taken
  bool operator==(const Work&) const = default;
};

Json work_to_json(const Work& work);
Work work_from_json(const Json& object);

/// What a job needs of a runner, or what a pool's runner has. 0 means not stated.
struct Resources {
  int cpus = 0;
  int64_t memory = 0;
  int gpus = 0;
};

Json resources_to_json(const Resources& resources);
Resources resources_from_json(const Json& object);

/// Where jobs start: a checkout, a directory of the daemon's machine, or, with neither, an empty folder.
struct Source {
  std::string repository;  ///< OWNER/NAME or a git URL
  std::string commit;
  std::string directory;
};

Json source_to_json(const Source& source);
Source source_from_json(const Json& object);

}  // namespace weft
