// The two functions that the host looks up in the library.

#include <span>
#include <string>
#include <string_view>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/native/host.h"
#include "backend/hosts/onnxruntime/native/provider.h"

namespace treefold::ort {
namespace {

struct Factory : OrtEpFactory {
  bool can_fuse;
};

void OfferCpu(OrtEpFactory& factory,
              std::span<const OrtHardwareDevice* const> devices,
              std::span<OrtEpDevice*> offers, size_t& num_offers) {
  num_offers = 0;
  for (const OrtHardwareDevice* handle : devices) {
    Ort::ConstHardwareDevice device(handle);
    if (device.Type() == OrtHardwareDeviceType_CPU && !offers.empty()) {
      offers[num_offers++] = Ort::EpDevice(factory, device).release();
      return;
    }
  }
}

// Stands in for the callbacks that a provider in the host's CPU memory can
// leave empty.
template <class T>
OrtStatus* None(T** out) {
  *out = nullptr;
  return nullptr;
}

OrtEpFactory FactoryFunctions() {
  return {
      .ort_version_supported = ORT_API_VERSION,
      .GetName = [](auto*) noexcept { return kProviderName; },
      .GetVendor = [](auto*) noexcept { return "treefold"; },
      .GetSupportedDevices =
          [](OrtEpFactory* self, const OrtHardwareDevice* const* devices,
             size_t num_devices, OrtEpDevice** offers, size_t max_offers,
             size_t* num_offers) noexcept {
            return Guarded([&] {
              OfferCpu(*self, {devices, num_devices}, {offers, max_offers},
                       *num_offers);
            });
          },
      .CreateEp =
          [](OrtEpFactory* self, auto*, auto*, size_t,
             const OrtSessionOptions* options, auto*,
             OrtEp** provider) noexcept {
            return Guarded([&] {
              *provider = new Provider(Ort::ConstSessionOptions(options),
                                       static_cast<Factory*>(self)->can_fuse);
            });
          },
      .ReleaseEp =
          [](auto*, OrtEp* provider) noexcept {
            delete static_cast<Provider*>(provider);
          },
      .GetVendorId = [](auto*) noexcept { return 0u; },
      // The version of the C ABI that the provider is built on.
      .GetVersion =
          [](auto*) noexcept {
            static const std::string version =
                std::to_string(TREEFOLD_ABI_VERSION) + ".0.0";
            return version.c_str();
          },
      .CreateAllocator = [](auto*, auto*, auto*,
                            OrtAllocator** out) noexcept { return None(out); },
      .ReleaseAllocator = [](auto*, auto*) noexcept {},
      .CreateDataTransfer =
          [](auto*, OrtDataTransferImpl** out) noexcept { return None(out); },
      .IsStreamAware = [](auto*) noexcept { return false; },
  };
}

}  // namespace
}  // namespace treefold::ort

extern "C" {

TREEFOLD_API OrtStatus* CreateEpFactories(const char* /*registered_name*/,
                                          const OrtApiBase* host,
                                          const OrtLogger* /*logger*/,
                                          OrtEpFactory** factories,
                                          size_t max_factories,
                                          size_t* num_factories) {
  const OrtApi* api = host->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    const std::string message =
        "treefold needs ONNX Runtime 1." + std::to_string(ORT_API_VERSION) +
        " or later, and found " + host->GetVersionString();
    return host->GetApi(1)->CreateStatus(ORT_FAIL, message.c_str());
  }
  Ort::InitApi(api);
  return treefold::ort::Guarded([&] {
    if (max_factories == 0) treefold::ort::Refuse("no room for a factory");
    // ONNX Runtime 1.24 gives the fused nodes of different subgraphs the same
    // name.
    const bool can_fuse =
        !std::string_view(host->GetVersionString()).starts_with("1.24.");
    factories[0] =
        new treefold::ort::Factory{treefold::ort::FactoryFunctions(), can_fuse};
    *num_factories = 1;
  });
}

TREEFOLD_API OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<treefold::ort::Factory*>(factory);
  return nullptr;
}

}  // extern "C"
