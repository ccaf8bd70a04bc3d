#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_SIGNATURE_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_SIGNATURE_H_

#include <cstdint>
#include <optional>
#include <vector>

namespace treefold::test {

// What an op takes, described apart from the library's catalog.
struct Signature {
  enum class Role : uint8_t { kData, kCoefficient, kLabels, kRow };

  struct Input {
    Role role;
    std::optional<double> if_absent;

    bool is_for_each_element() const { return role < Role::kLabels; }
  };

  std::vector<Input> others;  // After the first input, which is data.
  // The default, then others that are worth trying.
  std::vector<double> parameters;
  bool parameter_picks_method = false;
  bool needs_elements = false;
  bool one_axis_or_all = false;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_SIGNATURE_H_
