// Cross-entropy against a mass on each class: its target times its weight, and
// at the label a further mass, which is the row's first input. A class that has
// no mass adds nothing, even at -inf.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFT_CROSS_ENTROPY_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFT_CROSS_ENTROPY_H_

#include "kernels/reduce/functions/cross_entropy.h"
#include "kernels/reduce/functions/exp_sum.h"
#include "kernels/reduce/functions/exp_terms.h"
#include "kernels/reduce/functions/lead.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

template <class V>
struct MasslessLead : LogitLead<V> {
  using LogitLead<V>::LogitLead;
  static constexpr ReducerTraits kTraits = {.reads = {.coefficients = 2}};

  TREEFOLD_INLINE MaskOf<V> IsMasked(V x, V target, V weight) const {
    return LogitLead<V>::IsMasked(x) && target * weight == V(0);
  }
};

template <class V>
class SoftCrossEntropy {
 public:
  using Prior = MasslessLead<V>;
  struct State {
    typename ExpSum<V>::State terms;
    V mass;
    V depth;  // Under the maximum, times the mass.
  };
  static constexpr ReducerTraits kTraits = {
      .cost = 13, .needs_tree = true, .reads = Prior::kTraits.reads};

  TREEFOLD_INLINE SoftCrossEntropy(const Prior& prior, auto lead, V count)
      : sum_(prior, lead, count) {}

  TREEFOLD_INLINE static State Identity() {
    return {ExpSum<V>::Identity(), Sum<V>::Identity(), Sum<V>::Identity()};
  }
  TREEFOLD_INLINE State MapIn(V x, V target, V weight) const {
    const V mass = target * weight;
    return {sum_.MapIn(x), mass, WeightedDepth(mass, x, sum_.maximum())};
  }
  TREEFOLD_INLINE static V TermOf(State mapped) { return mapped.terms.all; }
  TREEFOLD_INLINE static State Reduce(State a, State b) {
    return {ExpSum<V>::Reduce(a.terms, b.terms), a.mass + b.mass,
            a.depth + b.depth};
  }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    const Label<V> label = row.label();
    const V label_mass = LabelMass(label, row);
    const V loss = Fma(
        total.mass + label_mass, sum_.LogScaledSum(total.terms),
        total.depth + WeightedDepth(label_mass, label.element, sum_.maximum()));
    // Adding 0 leaves no -0, whose sign would depend on padding.
    row.Put(Result::kValue, Select(label.is_ignored(), V(0), loss + V(0)));
  }

 protected:
  TREEFOLD_INLINE static V LabelMass(Label<V> label, const auto& row) {
    return Select(label.is_absent(), V(0),
                  Select(IsNaN(label.element), V(kNaN), row.input(0)));
  }

  ExpSum<V> sum_;
};

template <class V>
struct SoftCrossEntropyBackward : SoftCrossEntropy<V> {
  using SoftCrossEntropy<V>::SoftCrossEntropy;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {
        .reads = {.coefficients = 2}, .uses_term = true, .uses_position = true};

    // probability * total mass - mass. At a confident maximum those two would
    // cancel, so there the probability is taken as 1 - doubt.
    TREEFOLD_INLINE V operator()(V x, V target, V weight, V term,
                                 IndexOf<V> position) const {
      const V mass =
          target * weight + Select(position == label, label_mass, V(0));
      const MaskOf<V> is_confident = x == confident_maximum;
      return gradient.Times(
          Fma(Select(is_confident, minus_doubt, probability(term)), total_mass,
              Select(is_confident, total_mass, V(0)) - mass));
    }

    Probability<V> probability;
    V total_mass;
    V confident_maximum;
    V minus_doubt;
    V label_mass;
    LossGradient<V> gradient;
    IndexOf<V> label;
  };

  TREEFOLD_INLINE Epilogue MapOut(typename SoftCrossEntropy<V>::State total,
                                  V /*count*/, auto& row) const {
    const ExpSum<V>& sum = this->sum_;
    const Label<V> label = row.label();
    const V label_mass = this->LabelMass(label, row);
    return {Probability<V>::Among(sum.terms(), total.terms.all),
            total.mass + label_mass,
            sum.ConfidentMaximum(total.terms),
            -sum.Doubt(total.terms),
            label_mass,
            LossGradient<V>::At(label, row.input(1)),
            label.position};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFT_CROSS_ENTROPY_H_
