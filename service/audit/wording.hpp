#pragma once

#include "audit/audit.hpp"

// The phrases that the text and the HTML of an audit share.

namespace scanbound::audit {

/// `3 of 31 statements can hurt. ...`
std::string verdict_line(const Audit& audit);

/// When the audit ran, on which server, and since when the record counts.
std::string setting_line(const Audit& audit);

/// What the audit cost the server.
std::string load_line(const Audit& audit);

/// What was only counted, as a sentence; empty if nothing was.
std::string counted_line(const Audit& audit);

/// `violated`, `ok, unproven` or `ok, heavy`
std::string status_text(const Entry& entry);

/// `818`, `more than 20,413`; or the record's mean, where the alarm rests on that.
std::string worst_text(const Entry& entry);

/// `org_id = 5`; empty where the statement has no owner.
std::string worst_owner(const Entry& entry);

/// `3 of 207 owners`, `at least 3 owners` or `every owner`; empty unless a probe found one that is hurt.
std::string hurt_text(const Entry& entry);

/// For which values a proof holds, and what covers each owner. A sentence to a line.
std::vector<std::string> proof_lines(const Proof& proof);

/// `41.5 s`, `12%`
std::string seconds_text(double seconds);
std::string share_text(double share);

/// The fix's message, with its figures and how far it was tried.
std::string fix_text(const Fix& fix);

/// `for inbox; measured; 2 MB`, for a comment beside its SQL.
std::string index_text(const AdvisedIndex& index, bool names_all);

/// What the advised indexes leave uncured, as a sentence.
std::string uncured_line(const Audit& audit);

/// One sentence for each reason why statements were not proven, with their number.
std::vector<std::string> unproven_lines(const Audit& audit);

/// SQL as lines that can be shown, and then pasted: tabs stay, and other control characters are spelt out.
std::vector<std::string> sql_lines(const std::string& sql);

/// Text for the message, or for a property, of a GitHub workflow command.
std::string for_workflow(const std::string& text, bool is_property);

}  // namespace scanbound::audit
