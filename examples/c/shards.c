/* The variance of a vector, whole and then cut into shards: the same bits. One
 * process holds every shard here. It is both C99 and C++20. */

#include <stdio.h>
#include <stdlib.h>
#include <treefold.h>

enum { kLength = 1000, kShards = 3 };

static const DLDevice kCpu = {kDLCPU, 0};
static const DLDataType kFloat32 = {kDLFloat, 32, 1};

static void Check(treefold_status status) {
  if (status != TREEFOLD_OK) {
    fprintf(stderr, "%s\n", treefold_last_error());
    exit(1);
  }
}

static treefold_call Variance(const DLTensor* input, const DLTensor* output) {
  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = treefold_find_op("var"),
      .inputs = input,
      .num_inputs = 1,
      .outputs = output,
      .num_outputs = 1,
      .num_axes = TREEFOLD_ALL_AXES,
  };
  return call;
}

static void RunInShards(treefold_call call, const DLTensor* inputs,
                        const int64_t* lengths) {
  int32_t next = 0;
  treefold_shard shard = {.row_length = kLength,
                          .lengths = lengths,
                          .num_shards = kShards,
                          .next_pass = &next};
  treefold_shard_sizes sizes;
  call.shard = &shard;
  call.inputs = &inputs[0];
  Check(treefold_infer_shard(&call, &sizes));
  shard.totals_bytes = sizes.totals_bytes;
  shard.totals = malloc(sizes.totals_bytes);

  while (next < sizes.num_passes) {
    shard.pass = next;
    Check(treefold_infer_shard(&call, &sizes));
    shard.partial_bytes = sizes.partial_bytes;
    char* partials = (char*)malloc(kShards * sizes.partial_bytes);

    /* Across processes, each folds its own shard, then gathers the partials. */
    shard.step = TREEFOLD_FOLD;
    for (int i = 0; i < kShards; ++i) {
      call.inputs = &inputs[i];
      shard.offset = i == 0 ? 0 : shard.offset + lengths[i - 1];
      shard.partials = partials + i * sizes.partial_bytes;
      Check(treefold_run(&call, NULL));
    }

    shard.step = TREEFOLD_MERGE;
    shard.partials = partials;
    Check(treefold_run(&call, NULL));
    free(partials);
  }

  shard.step = TREEFOLD_FINISH;
  shard.partials = NULL;
  Check(treefold_run(&call, NULL));
  free(shard.totals);
}

int main(void) {
  float x[kLength];
  for (int i = 0; i < kLength; ++i) x[i] = 1.0f / (float)(i + 1);
  float variance;
  int64_t length = kLength;
  const DLTensor whole = {x, kCpu, 1, kFloat32, &length};
  const DLTensor output = {&variance, kCpu, 0, kFloat32};
  const treefold_call call = Variance(&whole, &output);
  Check(treefold_run(&call, NULL));
  printf("%a\n", variance);

  variance = 0;
  int64_t lengths[kShards] = {333, 7, 660};
  const DLTensor shards[kShards] = {{x, kCpu, 1, kFloat32, &lengths[0]},
                                    {x + 333, kCpu, 1, kFloat32, &lengths[1]},
                                    {x + 340, kCpu, 1, kFloat32, &lengths[2]}};
  RunInShards(call, shards, lengths);
  printf("%a\n", variance);
  return 0;
}
