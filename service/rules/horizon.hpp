#pragma once

#include "model/report.hpp"

namespace scanbound {

/// The holders that may be blamed for retained entries, oldest first.
std::vector<Holder> suspects_of(const Evidence& evidence);

/// How an operator ends this holder. Scanbound never does.
Recommendation release_step(const Holder& holder, const std::string& why);

/// Those that keep entries of `index` which have survived a second scan. Younger holders may be innocent: the next
/// check tells, once the oldest have gone. A statement that has only just begun will end by itself. And one elsewhere
/// is blamed only once a VACUUM has run beside it.
std::vector<Holder> holders_to_blame(std::vector<Holder> suspects, const IndexFacts& index);
std::vector<Holder> holders_to_blame(std::vector<Holder> suspects, std::optional<double> seconds_since_vacuum);

/// Whether a VACUUM has run since the holder began, so that it has removed all that the holder does not keep.
bool has_outlasted_a_vacuum(const Holder& holder, std::optional<double> seconds_since_vacuum);

/// Since the last of any of its partitions.
std::optional<double> seconds_since_vacuum(const IndexFacts& index);

}  // namespace scanbound
