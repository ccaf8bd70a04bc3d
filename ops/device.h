#ifndef TREEFOLD_OPS_DEVICE_H_
#define TREEFOLD_OPS_DEVICE_H_

#include <cstdint>
#include <string_view>

namespace treefold {

enum class DeviceType : uint8_t { kCpu, kCuda };
inline constexpr int kNumDeviceTypes = 2;

constexpr std::string_view Name(DeviceType type) {
  return type == DeviceType::kCpu ? "cpu" : "cuda";
}

struct Device {
  DeviceType type;
  int index;

  friend bool operator==(Device, Device) = default;
};

}  // namespace treefold

#endif  // TREEFOLD_OPS_DEVICE_H_
