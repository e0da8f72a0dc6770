#include "contract/hiding.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>

namespace scanbound {
namespace {

std::string in_lower_case(const std::string& text) { return boost::to_lower_copy(text, std::locale::classic()); }

// `token_id` is the number of a token, and no secret.
bool is_named_like_a_secret(const std::string& name) {
  static constexpr std::string_view whole[] = {"sid", "sessionid", "session_id", "otp", "nonce", "jti"};
  static constexpr std::string_view marks[] = {"token",       "secret",   "passw",       "digest",
                                               "api_key",     "apikey",   "session_key", "access_key",
                                               "private_key", "auth_key", "credential"};
  return std::ranges::contains(whole, name) ||
         (!name.ends_with("id") && std::ranges::any_of(marks, [&](auto mark) { return name.contains(mark); }));
}

}  // namespace

bool Hiding::hides(const std::string& key) const {
  const auto text = in_lower_case(key);
  std::vector<std::string> names;
  boost::split(names, text, boost::is_any_of("\"'()[]{},.:|<>=+- \t\n"));
  names.push_back(boost::erase_all_copy(text, "\""));
  const auto is_listed = [&](const std::string& column) {
    return std::ranges::contains(names,
                                 boost::erase_all_copy(in_lower_case(column.substr(column.rfind('.') + 1)), "\""));
  };
  return all || std::ranges::any_of(names, is_named_like_a_secret) || std::ranges::any_of(columns, is_listed);
}

}  // namespace scanbound
