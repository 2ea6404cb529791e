#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "client/agent/stage.hpp"

/// Brings the source folder to what a spec's `checkout` asks for.
namespace weft::client::agent {

/// Reads and wipes a variable; empty where it is not set.
std::string take_credential(const std::string& name);

/// WEFT_CHECKOUT_TOKEN in each form that git is given; none where it is not set. The first call wipes the variable, and
/// must come before any thread starts.
const std::vector<std::string>& checkout_secrets();

/// Checks the source out into an empty folder. `variables` are those that git may see.
std::optional<protocol::Report> check_out(const Source& source, const Checkout& wanted, const fs::path& folder,
                                          const Values& variables, const Preparer& preparer);

/// Adds what a checkout that someone else made lacks, and changes nothing that it has. Throws InputError where that
/// cannot be done.
std::optional<protocol::Report> complete_checkout(const Checkout& wanted, const fs::path& folder,
                                                  const Values& variables, const Preparer& preparer);

}  // namespace weft::client::agent
