/* treefold's C ABI: ops over DLPack tensors, with the same bits on any thread
 * count, batch, layout and device.
 *
 * Every function may be called from any thread. None throws, and none keeps a
 * pointer that it was given. Strings that it returns belong to the library. */

#ifndef TREEFOLD_H_
#define TREEFOLD_H_

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TREEFOLD_API __attribute__((visibility("default")))

/* A library serves only the callers that were built for its own version. Later
 * versions keep what is here, so a program needs only to be compiled again. */
#define TREEFOLD_ABI_VERSION 3

#define TREEFOLD_MAX_RANK 64

/* No op has more inputs, outputs or attributes than this. */
#define TREEFOLD_MAX_ARGUMENTS 8

/* For treefold_call.num_axes. */
#define TREEFOLD_ALL_AXES (-1)

/* As the `ndim` of an optional input that is left out. */
#define TREEFOLD_ABSENT (-1)

/* After anything but TREEFOLD_OK, treefold_last_error() names the cause. */
typedef enum treefold_status {
  TREEFOLD_OK = 0,
  TREEFOLD_INVALID_ARGUMENT = 1,
  TREEFOLD_AXIS_OUT_OF_RANGE = 2,
  /* A dtype, a norm's order or a kind of device that the op does not take. */
  TREEFOLD_UNSUPPORTED = 3,
  /* An output may share memory with another, with itself or with an input. */
  TREEFOLD_OVERLAP = 4,
  TREEFOLD_OUT_OF_MEMORY = 5,
  /* A device that treefold_check_device refuses, or a failed launch. */
  TREEFOLD_DEVICE_ERROR = 6,
  TREEFOLD_INTERNAL_ERROR = 7,
  /* Only on the CPU. On CUDA, that row's results are NaN. */
  TREEFOLD_LABEL_OUT_OF_RANGE = 8,
} treefold_status;

/* The message of this thread's last failure; valid until its next one. */
TREEFOLD_API const char* treefold_last_error(void);

TREEFOLD_API int32_t treefold_abi_version(void);

/* ---- Ops ---- */

typedef struct treefold_op_info {
  const char* name;
  const char* summary;
  int32_t num_inputs; /* With the optional ones. */
  int32_t num_outputs;
  /* Nonzero if the first output has the input's shape, as softmax's does. The
   * outputs after it are then optional. */
  int32_t writes_elements;
} treefold_op_info;

/* Ids count from 0 and may change between releases. -1 for an unknown name. */
TREEFOLD_API int32_t treefold_find_op(const char* name);

TREEFOLD_API int32_t treefold_num_ops(void);

TREEFOLD_API treefold_status treefold_describe_op(int32_t id,
                                                  treefold_op_info* info);

typedef enum treefold_attribute_type {
  TREEFOLD_REAL = 0,
  TREEFOLD_INTEGER = 1, /* It will also do for a real. */
  TREEFOLD_BOOLEAN = 2, /* An integer that is 0 or 1. */
} treefold_attribute_type;

/* One of an op's numbers, such as `eps`. */
typedef struct treefold_attribute {
  const char* name;
  int32_t type; /* A treefold_attribute_type. */
  union {
    double real;
    int64_t integer;
  } value;
} treefold_attribute;

typedef struct treefold_operand_info {
  const char* name;
  int32_t is_optional;
  int32_t is_for_each_row; /* Or else it has a number for each element. */
} treefold_operand_info;

/* treefold_op_info counts the inputs and the outputs. */
typedef struct treefold_signature {
  const char* kind; /* "reduce" or "map". */
  treefold_operand_info inputs[TREEFOLD_MAX_ARGUMENTS];
  treefold_operand_info outputs[TREEFOLD_MAX_ARGUMENTS];
  treefold_attribute attributes[TREEFOLD_MAX_ARGUMENTS]; /* The defaults. */
  int32_t num_attributes;
  /* Nonzero if an output may be the very view that an input is. */
  int32_t runs_in_place;
} treefold_signature;

TREEFOLD_API treefold_status
treefold_describe_signature(int32_t id, treefold_signature* signature);

/* Nonzero if this op has a kernel for this dtype, and it can run on this
 * device. It is cheap enough to ask before each call, and sets no error. */
TREEFOLD_API int32_t treefold_supports(int32_t id, DLDataType dtype,
                                       DLDevice device);

/* Calls `visit` for each row of the registry. */
TREEFOLD_API treefold_status
treefold_list_kernels(void (*visit)(void* context, const char* op,
                                    const char* dtype, const char* device),
                      void* context);

/* Whether calls can run on this device. If it is a GPU and they cannot, the
 * error names the cause and the cure: no CUDA kernels in this build, no driver,
 * or too old a driver or GPU. It creates no CUDA context, and a build without
 * CUDA kernels does not load the driver. */
TREEFOLD_API treefold_status treefold_check_device(DLDevice device);

/* ---- Shards ---- */

/* Rows that are cut into shards along their one reduced axis get the bits of
 * the whole call, in steps. Each is the same treefold_call with another
 * treefold_shard. From pass 0, the holder of each shard folds it, gathers every
 * shard's partial and merges them, until no pass is left. Then it finishes. */
typedef enum treefold_shard_step {
  TREEFOLD_FOLD = 0,   /* Writes this shard's partial. */
  TREEFOLD_MERGE = 1,  /* Reads all partials, and adds to the totals. */
  TREEFOLD_FINISH = 2, /* Writes the outputs, which no other step reads. */
} treefold_shard_step;

typedef struct treefold_shard {
  int32_t step; /* A treefold_shard_step. */
  int32_t pass; /* To fold or merge. */

  /* Where the call's inputs start in the whole row, and its length. Labels and
   * indices count from its start. The fold of pass 0 needs no true row_length:
   * any above 0 that holds the shard will do. */
  int64_t offset;
  int64_t row_length;

  /* Of every shard in order, in the host's memory. Only a merge needs them. */
  const int64_t* lengths;
  int32_t num_shards;

  /* These two buffers are on the input's device, and overlap nothing. Their
   * addresses and sizes are multiples of 8. */
  void* partials;       /* One to fold; every shard's, in order, to merge. */
  size_t partial_bytes; /* Of each. */
  void* totals;         /* The caller keeps them from step to step. */
  size_t totals_bytes;

  /* If not null, a merge writes the next pass here, or else num_passes. The CPU
   * skips those that no row needs, alike for every shard. CUDA waits for
   * nothing, so it skips none. */
  int32_t* next_pass;
} treefold_shard;

/* ---- Calls ---- */

/* Tensors may have any strides, or null for dense row-major ones. CPU data may
 * have any alignment; CUDA data must be aligned to its element size. Managed
 * memory is read on the GPU of the other inputs, or else on the stream's. */
typedef struct treefold_call {
  int32_t abi_version; /* TREEFOLD_ABI_VERSION. */
  int32_t op;

  /* In the op's order. Those with a number for each element broadcast together,
   * to the call's shape. The others broadcast to the shape of a result for each
   * row. Optional ones may be TREEFOLD_ABSENT, or left off the end. A map's may
   * have any real type, and 0-d ones may lie on the CPU in a CUDA call. */
  const DLTensor* inputs;
  int32_t num_inputs;

  /* Written, never allocated. Beside the type that treefold_infer_output gives,
   * floats for each row may have the call's dtype, or float32 if that is a
   * 16-bit one; and integers any integer type, to which they wrap. */
  const DLTensor* outputs;
  int32_t num_outputs;
  /* In any order; negative ones count from the end. With none, each element is
   * a row of its own. A map has no use for them. */
  const int64_t* axes;
  int32_t num_axes; /* Or TREEFOLD_ALL_AXES. */
  int32_t keepdims; /* Nonzero if outputs keep reduced axes, with size 1. */

  /* What the data is converted to as it is read, and results are returned in.
   * If it is all zeros, the first input's. A map reads its inputs straight into
   * float32, or float64 if this is, and rounds once. */
  DLDataType dtype;

  /* If not null, the op's first attribute, such as `eps`. */
  const double* parameter;

  /* If not null, the call is a step of a sharded one. */
  const treefold_shard* shard;

  /* By name, in any order. Those that are not given have their defaults. */
  const treefold_attribute* attributes;
  int32_t num_attributes;
} treefold_call;

/* What the caller lends a call. All zeros, or a null pointer to it, suits any
 * CPU call. */
typedef struct treefold_resources {
  void* context; /* The first argument of the two functions below. */

  /* Called at most once in a call, and not at all if it needs no scratch.
   * Returns memory on the input's device, of any alignment, or null on failure.
   * On CUDA, work already on `stream` will use it after the call returns.
   * If this is null, a CPU call uses the heap, and a CUDA call fails. */
  void* (*get_scratch)(void* context, size_t bytes);

  /* Runs task(argument, i) for each i in [0, num_tasks), on any threads or one
   * by one, and waits for them. If null, the library's own pool is used. */
  void (*parallel_for)(void* context, int64_t num_tasks,
                       void (*task)(void* argument, int64_t index),
                       void* argument);
  int32_t num_threads; /* That parallel_for has. */

  void* stream; /* A cudaStream_t of the input's device. */
} treefold_resources;

typedef struct treefold_output_spec {
  DLDataType dtype;
  int32_t ndim;
  int64_t shape[TREEFOLD_MAX_RANK];
} treefold_output_spec;

/* Checks the op, inputs and axes, and describes output number `output`. Reads
 * neither call->outputs nor any data. */
TREEFOLD_API treefold_status treefold_infer_output(const treefold_call* call,
                                                   int32_t output,
                                                   treefold_output_spec* spec);

typedef struct treefold_shard_sizes {
  int32_t num_passes;
  /* What the pass needs for this shard and, if there are lengths, for any. */
  size_t partial_bytes;
  size_t totals_bytes;
} treefold_shard_sizes;

/* Likewise for the buffers of call->shard, which may be null here. */
TREEFOLD_API treefold_status treefold_infer_shard(const treefold_call* call,
                                                  treefold_shard_sizes* sizes);

/* What treefold_run would ask of get_scratch. Data pointers may be null. */
TREEFOLD_API treefold_status
treefold_scratch_bytes(const treefold_call* call,
                       const treefold_resources* resources, size_t* bytes);

/* A CPU call returns when the outputs are written. A CUDA call only enqueues
 * kernels on the stream: it can be captured in a graph. An invalid call writes
 * nothing. */
TREEFOLD_API treefold_status treefold_run(const treefold_call* call,
                                          const treefold_resources* resources);

/* ---- Settings of the process. None changes a result. ---- */

/* Of the library's own pool. At first, the CPUs that the process may use. */
TREEFOLD_API int32_t treefold_get_num_threads(void);
TREEFOLD_API treefold_status treefold_set_num_threads(int32_t count);

/* The instruction sets of this CPU, best first; null past the last. */
TREEFOLD_API const char* treefold_cpu_target(int32_t index);

/* At first, the one that TREEFOLD_CPU_TARGET names, or else the best. */
TREEFOLD_API treefold_status treefold_get_cpu_target(const char** name);
TREEFOLD_API treefold_status treefold_set_cpu_target(const char* name);

/* ---- Counts of calls ---- */

/* For a host's adapter, when it leaves a call to the host's own kernel. */
TREEFOLD_API treefold_status treefold_count_declined(const char* op,
                                                     const char* reason);

/* Calls `visit` for each count above zero; `reason` is null for served calls.
 */
TREEFOLD_API treefold_status
treefold_list_stats(void (*visit)(void* context, const char* op,
                                  const char* reason, int64_t calls),
                    void* context);

TREEFOLD_API treefold_status treefold_reset_stats(void);

#ifdef __cplusplus
}
#endif

#endif /* TREEFOLD_H_ */
