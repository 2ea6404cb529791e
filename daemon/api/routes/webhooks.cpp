#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/api/router.hpp"
#include "daemon/services.hpp"
#include "runners/pools/provider/credential.hpp"

namespace weft::daemon {
namespace {

void require_signature(const Config& config, const Call& call) {
  const auto secret = pools::Credential::from(config.github.access, "webhook-secret");
  if (!secret) throw ApiError(404, "webhooks are off; set `webhook-secret-file` under `github` in weftd.yml");
  const std::string wanted = "sha256=" + hmac_sha256_hex(trim(secret->text()), call.request.body);
  if (same_secret(wanted, call.header("x-hub-signature-256").value_or(""))) return;
  throw ApiError(401, "X-Hub-Signature-256 does not fit the body; give the webhook the secret of weftd.yml");
}

// A delivery changes no session: it only makes the next look come sooner. So repeats and order do not matter.
void take_delivery(Services& services, const std::string& event, const Json& payload) {
  const auto part = [&](const char* name) { return member_or(payload, name, Json::object()); };
  if (event == "workflow_run")
    services.pools.changed(std::to_string(member_or<int64_t>(part("workflow_run"), "id", 0)));
  if (event == "workflow_job")
    services.pools.changed(std::to_string(member_or<int64_t>(part("workflow_job"), "run_id", 0)));
  if (event != "issue_comment" || !part("issue").contains("pull_request") || payload.at("action") != "created") return;
  services.approvals.apply({part("repository").at("full_name"), part("issue").at("number")}, part("comment"));
}

Response post_webhook(Services& services, Call& call) {
  require_signature(services.config, call);
  if (call.request.body.starts_with("payload="))
    throw ApiError(415, "set the webhook's content type to application/json");
  const std::string event = call.header("x-github-event").value_or("");
  take_delivery(services, event, call.json());
  return json_response({{"event", event}}, 202);
}

}  // namespace

void add_webhooks_routes(Routes& routes, Services& services) {
  routes.push_back({"POST", "/api/v1/webhooks/github", Scope::anyone,
                    [&](Call& call) { return post_webhook(services, call); }, Crew::provider, 2 << 20});
}

}  // namespace weft::daemon
