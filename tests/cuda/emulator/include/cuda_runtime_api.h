// Stands in for the part of the CUDA runtime that treefold and its tests call.

#ifndef TREEFOLD_TESTS_CUDA_EMULATOR_INCLUDE_CUDA_RUNTIME_API_H_
#define TREEFOLD_TESTS_CUDA_EMULATOR_INCLUDE_CUDA_RUNTIME_API_H_

#include <cstddef>

#define CUDART_VERSION 13000

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidDevice = 101,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorLaunchFailure = 719,
};
enum cudaMemcpyKind {
  cudaMemcpyHostToDevice = 1,
  cudaMemcpyDeviceToHost = 2,
  cudaMemcpyDefault = 4,
};
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount = 16 };
enum cudaFuncAttribute { cudaFuncAttributeNonPortableClusterSizeAllowed = 14 };
enum cudaClusterSchedulingPolicy {
  cudaClusterSchedulingPolicyLoadBalancing = 2
};
enum cudaLaunchAttributeID {
  cudaLaunchAttributeClusterDimension = 4,
  cudaLaunchAttributeClusterSchedulingPolicyPreference = 5,
  cudaLaunchAttributeProgrammaticStreamSerialization = 6,
};

using cudaStream_t = struct CUstream_st*;

struct dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  union {
    struct {
      unsigned x, y, z;
    } clusterDim;
    cudaClusterSchedulingPolicy clusterSchedulingPolicyPreference;
    int programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

struct cudaFuncAttributes {
  int ptxVersion;
};

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceReset();
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                   int device);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes,
                                  const void* kernel);
cudaError_t cudaFuncSetAttribute(const void* kernel,
                                 cudaFuncAttribute attribute, int value);
cudaError_t cudaOccupancyMaxPotentialClusterSize(
    int* blocks, const void* kernel, const cudaLaunchConfig_t* config);
cudaError_t cudaMalloc(void** data, size_t bytes);
cudaError_t cudaFree(void* data);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes,
                       cudaMemcpyKind kind);
cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);

// Runs the kernel at once. It must have one parameter, a __grid_constant__.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config,
                                const void* kernel, void** parameters);

// NOLINTEND(readability-identifier-naming)

namespace treefold::emulator {

// Whether cudaSetDevice has created the device's primary context.
bool HasContext(int device);

}  // namespace treefold::emulator

#endif  // TREEFOLD_TESTS_CUDA_EMULATOR_INCLUDE_CUDA_RUNTIME_API_H_
