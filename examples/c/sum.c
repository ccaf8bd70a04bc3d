/* Sums the rows of a matrix. It is both C99 and C++20. */

#include <stdio.h>
#include <treefold.h>

int main(void) {
  float x[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float sums[2];
  int64_t shape[] = {2, 3};
  const int64_t axis = -1;
  const DLDevice cpu = {kDLCPU, 0};
  const DLDataType float32 = {kDLFloat, 32, 1};
  const DLTensor input = {x, cpu, 2, float32, shape};
  const DLTensor output = {sums, cpu, 1, float32, shape};
  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = treefold_find_op("sum"),
      .inputs = &input,
      .num_inputs = 1,
      .outputs = &output,
      .num_outputs = 1,
      .axes = &axis,
      .num_axes = 1,
  };
  if (treefold_run(&call, NULL) != TREEFOLD_OK) {
    fprintf(stderr, "%s\n", treefold_last_error());
    return 1;
  }
  printf("%g %g\n", sums[0], sums[1]);
  return 0;
}
