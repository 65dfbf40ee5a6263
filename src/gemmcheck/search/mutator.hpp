// Makes the candidates of a search. Each function returns a valid case that the implementation
// supports and the user's flags select, or nullopt if it finds none.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/generator.hpp"
#include "plan/plan.hpp"
#include "search/coverage_map.hpp"

namespace gemmcheck {

struct FieldChange {
  FieldId field;
  FieldValue value;
};

class CaseMutator {
 public:
  // `target` gives the type and the path of every case. `selection` must outlive the mutator.
  CaseMutator(Capabilities capabilities, const CaseConstraints& target,
              const CaseSelection& selection);
  CaseMutator(const CaseMutator&) = delete;
  CaseMutator& operator=(const CaseMutator&) = delete;

  const Capabilities& get_capabilities() const { return capabilities_; }
  RandomGenerator& get_random() { return generator_.get_random(); }
  // The field that counts the products of a batch.
  FieldId get_batch_field() const;

  // A packed case of the smallest sizes, whose alpha and beta are neither 0 nor 1 if possible.
  std::optional<Case> make_minimal_case();

  // Applies `changes`, and adjusts other fields as the implementation's conditions require. The
  // result has the build variant of `parent`, and so the same conditions and loops.
  std::optional<Case> change_fields(const Case& parent, std::span<const FieldChange> changes);
  std::optional<Case> change_field(const Case& parent, FieldId field, const FieldValue& value);

  // A case with `shape` and the batch of `parent`. Its other fields and its schedule are random.
  std::optional<Case> redraw_fields(const Case& parent, Shape shape, StorageConstraint storage);

  std::optional<Case> draw_mutation(const Case& parent);

  // The single changes that may give the condition its other outcome, most promising first.
  std::vector<FieldChange> list_condition_changes(const ConditionGoal& goal) const;

 private:
  std::optional<Case> complete_case(Case test_case, std::span<const FieldId> pinned_fields);
  void apply_selected_values(Case& test_case);
  bool is_selected(const Case& test_case) const;
  Index draw_size_near(Index size);
  Index draw_schedule();
  Case draw_batch(Case test_case);

  Capabilities capabilities_;
  CaseConstraints target_;
  const CaseSelection& selection_;
  CaseGenerator generator_;
};

}  // namespace gemmcheck
