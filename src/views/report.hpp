// A finished view: every row for programs, and sections laid out for people.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "machine/roofs.hpp"
#include "views/table.hpp"

namespace eaves::views {

struct Fact {
  std::string label;
  std::string value;
  std::string detail;
};
using Facts = std::vector<Fact>;

// A roofline.
struct Chart {
  struct Dot {
    char tag;
    double intensity;
    double gflops;
  };

  std::vector<machine::Roof> roofs;  // of one precision and thread count; both kinds are there
  std::vector<Dot> dots;             // the most important first
};

struct Section {
  std::string title;
  std::string subtitle;
  std::variant<Facts, Table, Chart> body;
};

// The outcome of `eaves compare --fail-above`.
struct GateReport {
  bool passed = false;
  std::string terms;  // the limits, in words
  Table objections;   // what failed, and what could not be decided
};

struct Report {
  std::string view;
  Table rows;
  std::vector<Section> sections;

  // These three are of a comparison.
  std::string operation;
  std::vector<std::string> differences;  // between the circumstances of the two runs
  std::optional<GateReport> gate;

  bool complete = true;
  std::vector<std::string> notes;

  std::string page;  // the path of the interactive one, if that was written

  // The next useful command. A view gives the options, and the caller puts the rest before them.
  std::string next_purpose;
  std::vector<std::string> next;
};

}  // namespace eaves::views
