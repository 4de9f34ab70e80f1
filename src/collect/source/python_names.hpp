// Works out the qualified name of a Python function from its source, for versions that keep none.
#pragma once

#include <string>

#include "capture/python.hpp"

namespace eaves::collect {

// Goes by indentation. Returns the bare name if the file cannot be read.
std::string qualified_python_name(const capture::PythonFunction& function);

}  // namespace eaves::collect
