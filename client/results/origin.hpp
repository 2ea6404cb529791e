#pragma once

#include <initializer_list>
#include <string>

#include "common/files.hpp"
#include "matrix/plan.hpp"

namespace weft::client::results {

/// The run that a result belongs to.
struct Origin {
  std::string name;
  std::string spec;  ///< a digest of it and of the files that it imports; empty for `weft exec`
  Values params;     ///< those that are named like secrets are masked
  Values history_params;

  std::string repository;
  std::string commit;
  std::string changes;  ///< as in Revision
  std::string branch;
  std::string base_branch;
  std::string title;
  int64_t pull_request = 0;
  int64_t number = 0;  ///< the provider's for the run
  std::string url;
};

/// What the checkout around `folder` and the provider's variables say.
Origin origin_of(const fs::path& folder);
/// The same for a spec in that folder.
Origin origin_of(const fs::path& folder, const matrix::Submission& submission, const matrix::Plan& plan);

Json origin_to_json(const Origin& origin);
Origin origin_from_json(const Json& object);

/// Tells what a job does from what it would do for another event.
std::string work_digest(const Work& work);

/// The first of these variables that is not empty, as a whole number of up to 18 digits, or 0.
int64_t first_number(std::initializer_list<const char*> names);

}  // namespace weft::client::results
