#pragma once

#include "model/report.hpp"

namespace scanbound {

/// For a person. Unless it is `verbose`, it only counts the notes, and has no table of what holds.
std::string render_text(const Report& report, bool colour, bool verbose = false);

std::string render_json(const Report& report);

/// `{"recommendations": [...]}`
std::string render_recommendations(const Report& report);

std::string render_job(const Job& job);
/// `{"jobs": [...]}`
std::string render_jobs(const std::vector<Job>& jobs);

/// What the history keeps of a check, as one line of JSON.
std::string render_summary(const Report& report);

/// One test case for each clause of each selector, read and forget, and one for each contract's status.
std::string render_junit(const Report& report);

/// One member of a JSON object, with no range keys: `"TARGET":{...}`.
std::string render_health(const Report& report, const std::string& target, Status at_least = Status::ok);

}  // namespace scanbound
