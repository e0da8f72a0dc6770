#include "daemon/message.hpp"

#include <boost/json/serialize.hpp>

#include "report/finding_text.hpp"

namespace scanbound::daemon {

Response error_response(unsigned status, std::string_view message, std::map<std::string, std::string> headers) {
  return {.status = status,
          .body = boost::json::serialize(boost::json::object{{"error", printable(message)}}) + "\n",
          .headers = std::move(headers)};
}

}  // namespace scanbound::daemon
