// Checks every golden vector on the CPU target that its argument names.

#include <iostream>

#include "backend/api/treefold.h"
#include "backend/golden/device.h"
#include "backend/golden/runner.h"
#include "backend/golden/vectors.h"

int main(int argc, char** argv) {
  namespace golden = treefold::golden;
  if (treefold_set_cpu_target(argc == 2 ? argv[1] : nullptr) != TREEFOLD_OK) {
    std::cerr << "Name one CPU target: " << treefold_last_error() << "\n";
    return 2;
  }
  int wrong = 0;
  for (const golden::Vector& vector : golden::Vectors()) {
    if (DigestOn(golden::Cpu(), vector) == vector.digest) continue;
    ++wrong;
    std::cout << vector.op << " differs on " << vector.recipe.name << " "
              << Info(vector.recipe.dtype).name << "\n";
  }
  std::cout << wrong << " of " << golden::Vectors().size()
            << " digests differ on " << argv[1] << "\n";
  return wrong == 0 ? 0 : 1;
}
