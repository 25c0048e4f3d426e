package run

import "github.com/ralph-box/ralph-box/internal/shared/plan"

// checkModels refuses a plan or a setting that names a model for which the agent has no login.
func (r *run) checkModels(p *plan.Plan) error {
	if r.cmd.Drop { // which starts no agent
		return nil
	}
	for _, feature := range p.Features {
		if feature.IsOpen() && feature.Model != "" {
			if err := r.team.CheckModel(feature.Model, "feature "+feature.ID); err != nil {
				return err
			}
		}
	}
	if name := r.cmd.Config.EscalateModel; name != "" {
		return r.team.CheckModel(name, "--escalate-model")
	}
	return nil
}

// modelFor returns the model for a feature's next iteration, or "" for the run's own.
func (w *worker) modelFor(feature plan.Feature) (string, error) {
	rollbacks, err := w.cmd.Ledger.Rollbacks(feature)
	if rollbacks > 0 && w.cmd.Config.EscalateModel != "" {
		return w.cmd.Config.EscalateModel, err
	}
	return feature.Model, err
}
