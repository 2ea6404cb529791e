#pragma once

#include <string>
#include <vector>

#include "common/work.hpp"

/// The git commands of a checkout, for its folder. Agents and agentless workers both run these, so they cannot differ.
namespace weft {

using Commands = std::vector<std::vector<std::string>>;

/// Those that add what is `lacking` to a checkout of one commit. With `shallow`, submodules get one commit too.
Commands completion_commands(const Checkout& lacking, bool shallow);

/// Those that check the source out into an empty folder. Throws InputError on a bad name.
Commands checkout_commands(const Source& source, const Checkout& wanted);

/// The variables that both need.
Values git_variables();

/// Where a repository named OWNER/NAME is.
std::string github_server();

}  // namespace weft
