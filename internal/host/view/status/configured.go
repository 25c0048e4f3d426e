package status

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// ConfiguredPlan returns the plan's files under these settings. A plan that is kept in a service is taken from its
// local copy, because status makes no request. chosen says that the user has named the plan.
func ConfiguredPlan(settings config.Config, dir folder.Dir, project state.Project, chosen bool) (Plan, error) {
	if err := planstore.Choose(&settings, dir, project, planstore.NeedLast); err != nil {
		return Plan{}, err
	}
	configured := Plan{
		File:      settings.Plan,
		Progress:  settings.Progress,
		Unit:      settings.PlanUnit,
		OpenPlans: settings.OpenPlans,
		Chosen:    chosen,
	}
	if store, err := planstore.Open(settings, project); err == nil {
		configured.File = store.File()
	}
	return configured, nil
}
