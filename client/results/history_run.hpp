#pragma once

#include <string>
#include <vector>

#include "common/json.hpp"

/// What history keeps of a run, and the bytes of its files.
namespace weft::client::results {

/// A run of `read_run` in the form of `read_history`, without its id.
Json kept_of_run(const Json& run);
/// Leaves such a run only its verdicts and durations.
void drop_details(Json& run);
/// What is kept of a passed job of `read_run` until it passes again. Empty where there is nothing to keep.
Json kept_of_last_pass(const Json& job);

/// Of a job of `read_history`, newest first.
std::vector<const Json*> attempts_in_history(const Json& job);

/// A document whose `jobs` is a list of objects. Their like members lie together, which compresses far better.
std::string pack_history_file(Json document);
/// Throws InputError or Json::exception.
Json unpack_history_file(const std::string& bytes);

}  // namespace weft::client::results
