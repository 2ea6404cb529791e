#pragma once

#include "client/agent/channel.hpp"
#include "client/here/row.hpp"

namespace weft::client::here {

/// Answers the agent's protocol for a row, so that the agent is the same with a daemon and without.
class StandIn {
 public:
  StandIn(Row& row, std::optional<agent::Clock::time_point> deadline) : row_(row), deadline_(deadline) {}

  agent::StandInAnswer answer(const http::Request& request);

 private:
  Json welcome() const;
  agent::StandInAnswer next(const Json& handover);
  Json commit_artifacts(const Json& batch);
  Json list_inputs(size_t at);
  void send_input(uint32_t need, const std::string& path, const http::Request& request);

  Row& row_;
  const std::optional<agent::Clock::time_point> deadline_;
  std::vector<uint32_t> needs_;
};

}  // namespace weft::client::here
