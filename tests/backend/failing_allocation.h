#ifndef TREEFOLD_TESTS_BACKEND_FAILING_ALLOCATION_H_
#define TREEFOLD_TESTS_BACKEND_FAILING_ALLOCATION_H_

namespace treefold::test {

// Runs this thread out of memory: after `successes` more, every `new` throws
// until End(). Linking it replaces the program's operator new.
class FailingAllocation {
 public:
  explicit FailingAllocation(int successes);
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;
  ~FailingAllocation() { End(); }

  // Returns whether any failed.
  bool End();
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_BACKEND_FAILING_ALLOCATION_H_
