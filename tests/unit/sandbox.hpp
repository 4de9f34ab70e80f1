// A folder and environment variables that last as long as one test.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>

namespace eaves {

class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    std::string name = testing::TempDir() + "eaves-test-XXXXXX";
    root = mkdtemp(name.data());
  }

  ~Sandbox() override {
    for (const auto& [name, value] : saved_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
    std::filesystem::remove_all(root);
  }

  void set(const std::string& name, const std::string& value) {
    const char* old = getenv(name.c_str());
    saved_.try_emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  void write(const std::filesystem::path& file, const std::string& text) const {
    create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  }

  std::filesystem::path root;

 private:
  std::map<std::string, std::optional<std::string>> saved_;
};

}  // namespace eaves
