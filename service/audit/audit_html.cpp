#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <nlohmann/json.hpp>
#include "audit/render.hpp"
#include "audit/wording.hpp"
#include "embedded/audit.hpp"
#include "embedded/page.hpp"
#include "report/finding_text.hpp"

namespace scanbound::audit {
namespace {

std::string page_file(const std::string& name) {
  return std::ranges::find(embedded::page::files, "service/page/" + name, &embedded::page::File::path)->text;
}

// A module in a data: URL can import no relative path, so each is given a name.
std::string import_map() {
  nlohmann::json map;
  for (const std::string name : {"address.js", "audit.js", "chart.js", "dom.js", "pane.js", "statement.js",
                                 "widgets.js", "wording.js", "workload.js"}) {
    const auto source = boost::replace_all_copy(page_file(name), "from \"./", "from \"page/");
    map["imports"]["page/" + name] =
        "data:text/javascript;charset=utf-8," + boost::urls::encode(source, boost::urls::unreserved_chars);
  }
  return map.dump();
}

}  // namespace

std::string audit_html(const Audit& audit) {
  std::string doubts;
  for (const auto& line : unproven_lines(audit)) doubts += fmt::format("<li>{}</li>", markup_text(line));
  return fmt::format(
      fmt::runtime(embedded::audit::frame), fmt::arg("database", markup_text(audit.database)),
      fmt::arg("style", page_file("style.css") + page_file("report.css") + page_file("charts.css")),
      fmt::arg("verdict", markup_text(verdict_line(audit))), fmt::arg("counted", counted_line(audit)),
      fmt::arg("setting", markup_text(setting_line(audit) + " " + load_line(audit))),
      fmt::arg("doubts",
               doubts.empty() ? "" : R"(<section class="card"><h2>Not shown</h2><ul>)" + doubts + "</ul></section>"),
      fmt::arg("text", boost::property_tree::xml_parser::encode_char_entities(audit_text(audit, false, true))),
      // Only a `<` could end the element that holds the JSON.
      fmt::arg("audit", boost::replace_all_copy(audit_json(audit), "<", "\\u003c")), fmt::arg("modules", import_map()));
}

}  // namespace scanbound::audit
