#include "client/agent/build_counter.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::client::agent {
namespace {

// Room for one compile's warnings after the last counter.
constexpr size_t kCounterTailBytes = 32 << 10;

std::optional<double> share_in(std::string_view counter) {
  std::string text(counter);
  if (text.ends_with('%')) text.replace(text.size() - 1, 1, "/100");
  std::erase(text, ',');
  const auto parts = split(text, '/');
  if (parts.size() != 2) return std::nullopt;
  const auto done = parse_integer(trim(parts[0]));
  const auto all = parse_integer(trim(parts[1]));
  if (!done || !all || *done < 0 || *all < std::max<int64_t>(*done, 1)) return std::nullopt;
  return static_cast<double>(*done) / static_cast<double>(*all);
}

}  // namespace

void BuildCounter::see(std::string_view bytes) {
  if (tail_.size() > 2 * kCounterTailBytes) tail_.erase(0, tail_.size() - kCounterTailBytes);
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kCounterTailBytes));
}

std::optional<double> BuildCounter::share_done() const {
  constexpr size_t kLongestCounter = 24;
  std::optional<double> last;
  for (size_t open = tail_.find('['); open != std::string::npos; open = tail_.find('[', open + 1)) {
    // Tools such as pip and rattler-build put their own words before each line, but an index follows no space.
    if (open > 0 && std::string_view(" \n\r").find(tail_[open - 1]) == std::string_view::npos) continue;
    const std::string_view rest = std::string_view(tail_).substr(open + 1, kLongestCounter);
    const size_t close = rest.find("] ");
    if (const auto share = close == std::string_view::npos ? std::nullopt : share_in(rest.substr(0, close)))
      last = share;
  }
  return last > 0 && last < 1 ? last : std::nullopt;
}

}  // namespace weft::client::agent
