package planstore

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
)

// UseLastPlan sets the plan in c to the one that the last run used, unless a setting names one or that file has gone.
func UseLastPlan(c *config.Config, dir folder.Dir, project state.Project) error {
	if !c.PlanIsDefault || c.Storage != config.StorageFile {
		return nil
	}
	var last string
	err := ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) (err error) {
		last, err = l.LastPlan()
		return err
	})
	if err != nil || last == "" || last == c.Plan || last == c.Progress {
		return err
	}
	if _, err := hostfiles.Read(dir, last); err == nil {
		c.Plan = last
		c.FoundPlans = nil
	}
	return nil
}

// ForgetLastPlan forgets which plan the last run used, so that the settings choose it again.
func ForgetLastPlan(project state.Project) error {
	return ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) error { return l.SetLastPlan("") })
}
