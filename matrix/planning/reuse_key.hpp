#pragma once

#include "common/artifact.hpp"
#include "common/reuse.hpp"
#include "matrix/plan.hpp"

/// What a job's result depends on, for `reuse`. Limits, estimates and retries are no part of it.
namespace weft::matrix {

struct KeyedJob {
  const std::string& spec;
  const Values& params;
  const PlannedJob& job;
  const PoolConfig& pool;
};

/// What the submitter saw of the job's files and image.
Seen seen_for(const PlannedJob& job);

/// All parts but the inputs.
KeyParts key_parts(const KeyedJob& keyed, const KeyParts& seen);
/// The name of the part for a needed job's artifacts.
std::string input_part(const std::string& need);
void add_input(KeyParts& parts, const std::string& need, const std::vector<Artifact>& artifacts);

std::string key_of(const KeyParts& parts);
/// "the script, src/a.cu (removed) and 3 more"; empty where they are the same.
std::string describe_difference(const KeyParts& before, const KeyParts& after);

/// For each way in which a plan's `reuse` will not work as it seems meant to.
std::vector<std::string> reuse_warnings(const Plan& plan);

}  // namespace weft::matrix
