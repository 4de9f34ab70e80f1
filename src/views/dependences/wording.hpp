// A loop's verdict in words, for the views and the advice.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "views/dependences/verdicts.hpp"
#include "views/report.hpp"

namespace eaves::views {

// Such as "RAW on x at distance 1" or "sum into total".
std::string describe(const SourceDependence& dependence);
// Such as "written at a.c:3, read at a.c:4".
std::string describe_ends(const Model& model, const SourceDependence& dependence);

// Each of these is a sentence, or empty where it does not apply.
std::string describe_doubt(const LoopVerdict& verdict);
std::string describe_obstacle(const LoopVerdict& verdict);

// Such as "4,096 of 1,000,000 iterations were watched".
std::string describe_watching(const LoopVerdict& verdict);

// The share of the machine's widest vectors that the loop's work on data fills, in percent.
std::optional<double> vector_efficiency_of(const Model& model, const LoopVerdict& verdict);

// The verdict of each of these loops that has one, in a line.
Facts brief_verdicts(const Model& model, std::span<const CodeId> codes);
// All that is known of the loop, with at most so many of its dependences.
Facts verdict_facts(const Model& model, const LoopVerdict& verdict, std::size_t most_listed = 4);

}  // namespace eaves::views
