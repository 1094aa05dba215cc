#include "planner/run/drift.hpp"

#include "planner/report/drift_report.hpp"
#include "providers/registry.hpp"

namespace space::planner {
namespace {

std::string rendered(const DriftReport& report, const Form& form) {
  if (form.format == "json") return drift_json(report).dump_indented() + '\n';
  if (form.format == "markdown") return drift_markdown(report);
  if (form.format == "html") return drift_html(report);
  return drift_text(report, form.style);
}

}  // namespace

Observed observe_for(Reader reader, ControlPlane& control, const FleetState& state) {
  Observed observed = refresh(state, control.nodes(), providers::builtin_kinds());
  if (reader == Reader::kOperator || !operator_in_force(control.database().session()).is_private) return observed;
  for (auto& [node, report] : observed.reports) report.unowned.clear();
  return observed;
}

int run_drift(ControlPlane& control, const Manifest& manifest, const FleetState& state, const Form& form,
              Audience& audience, Reader reader) {
  const Observed observed = observe_for(reader, control, state);
  // An apply that began after the snapshot would make the node's report look like drift.
  const Drift drift = control.database().changed_since(state)
                          ? Drift{.verdict = Verdict::kInProgress}
                          : find_drift(manifest, state, observed, providers::builtin_kinds());
  audience.print(rendered({&drift, &manifest, &state, control.name()}, form));
  if (drift.verdict == Verdict::kDrifted) return 2;
  return drift.verdict == Verdict::kClean ? 0 : 1;
}

}  // namespace space::planner
