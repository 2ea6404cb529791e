#pragma once

#include "common/json.hpp"

/// What differs between two attempts' inventories: [[kind, name, version]], in the order of their logs. A version may
/// have a build after a space. Anything else in them is passed over.
namespace weft::reports {

/// [{what, before, after, kind}], at most 200: the image and compilers, then packages with another version, those that
/// came or went, and those that were only built again. A failed job stops early, so a package has gone only if one that
/// followed it is still there.
Json changes_between(const Json& passed, const Json& failed);

/// Whether the attempt that passed later had anything else, as far as the failed one got.
bool differ(const Json& failed, const Json& passed);

}  // namespace weft::reports
