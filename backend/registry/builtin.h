#ifndef TREEFOLD_BACKEND_REGISTRY_BUILTIN_H_
#define TREEFOLD_BACKEND_REGISTRY_BUILTIN_H_

#include "backend/registry/registry.h"

namespace treefold {

// The catalog's ops on every device that this build has. Built on first use.
const Registry& BuiltinRegistry();

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_REGISTRY_BUILTIN_H_
