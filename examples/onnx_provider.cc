// Sums 2^24 copies of 0.3 in ONNX Runtime, stock and then with treefold.
//
//   onnx_provider path/to/libtreefold_onnxruntime.so

#include <onnxruntime_cxx_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr char kProvider[] = "TreefoldExecutionProvider";

void UseTreefold(Ort::Env& env, const char* library,
                 Ort::SessionOptions& options) {
  env.RegisterExecutionProviderLibrary(kProvider, library);
  std::vector<Ort::ConstEpDevice> devices = env.GetEpDevices();
  std::erase_if(devices, [](Ort::ConstEpDevice device) {
    return std::string_view(device.EpName()) != kProvider;
  });
  options.AppendExecutionProvider_V2(env, devices, Ort::KeyValuePairs());
}

std::vector<Ort::ValueInfo> OneVectorOfFloats(const char* name) {
  const Ort::TensorTypeAndShapeInfo tensor(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                           {-1});
  std::vector<Ort::ValueInfo> values;
  values.emplace_back(
      name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
  return values;
}

// A real program would load a file.
Ort::Model SumModel() {
  Ort::Graph graph;
  std::vector<Ort::ValueInfo> inputs = OneVectorOfFloats("x");
  std::vector<Ort::ValueInfo> outputs = OneVectorOfFloats("sum");
  graph.SetInputs(inputs);
  graph.SetOutputs(outputs);
  Ort::Node node("ReduceSum", "", "sum", {"x"}, {"sum"});
  graph.AddNode(node);
  Ort::Model model({{"", 18}});
  model.AddGraph(graph);
  return model;
}

float Sum(Ort::Env& env, const Ort::SessionOptions& options,
          std::vector<float>& numbers) {
  Ort::Session session(env, SumModel(), options);
  const int64_t length = std::ssize(numbers);
  const Ort::Value x = Ort::Value::CreateTensor(
      Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
      numbers.data(), numbers.size(), &length, 1);
  const char* input = "x";
  const char* output = "sum";
  return *session.Run(Ort::RunOptions(), &input, &x, 1, &output, 1)
              .front()
              .GetTensorData<float>();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s libtreefold_onnxruntime.so\n", argv[0]);
    return 2;
  }
  std::vector<float> numbers(1 << 24, 0.3f);
  // ONNX Runtime reads this as it starts. It would report each session.
  setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/1);
  Ort::Env env;
  Ort::SessionOptions options;
  std::printf("ONNX Runtime %s\n", Ort::GetVersionString().c_str());
  std::printf("stock     %.1f\n", Sum(env, options, numbers));
  UseTreefold(env, argv[1], options);
  std::printf("treefold  %.1f\n", Sum(env, options, numbers));
} catch (const Ort::Exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
