package command

import (
	"fmt"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// JobFolder is where the plans and progress files of jobs are, within the project's state folder.
const JobFolder = "forge"

// A Job is work that a forge has asked for, on a branch of its own: a ticket, or what keeps a request from merging. A
// run may do many, one after another.
type Job struct {
	// Name is that of its plan and its progress file.
	Name string
	// Branch is a local branch that exists, and For is the remote's branch that is to get its commits.
	Branch, For string
	Features    []plan.Feature
	// Work describes each feature, by its id.
	Work map[string]*link.ForgeWork
}

// WorkOf returns nil for a feature that is not the job's, and if there is no job.
func (j *Job) WorkOf(f plan.Feature) *link.ForgeWork {
	if j == nil {
		return nil
	}
	return j.Work[f.ID]
}

// MergeOf returns nil unless a feature is to resolve conflicts.
func (j *Job) MergeOf(f plan.Feature) *link.Merge {
	if work := j.WorkOf(f); work != nil {
		return work.Merge
	}
	return nil
}

// IsFollowUp reports whether the job mends a request that is open already. It is false if there is no job.
func (j *Job) IsFollowUp() bool { return j != nil && j.WorkOf(j.Features[0]).IsFollowUp() }

// ForJob returns the command as one job of a run sees it. That ends apart from the run, and leaves the user's checkout
// and plan alone. Close must follow.
func (c *Command) ForJob(job Job) *Command {
	c.jobs++
	sub := *c
	sub.Job = &job
	sub.BoxPrefix = fmt.Sprint(c.ID, "-j", c.jobs)
	sub.Stopper = newStopper(c.UntilSignal)
	sub.Task = ""
	sub.Feature = ""

	settings := &sub.Config
	settings.BranchName = job.Branch
	settings.Progress = c.State.Path(JobFolder + "/" + job.Name + ".txt")
	settings.Workspace = config.WorkspaceCopy
	settings.Parallel = 1
	settings.Rollback = true
	settings.Once = false // which is about the plan
	settings.Verifier.AfterBuilding = false
	// The job's owner pushes.
	settings.Push = false
	settings.PR = false
	settings.Base = ""
	if job.MergeOf(job.Features[0]) != nil { // what fails before the resolution must not be tolerated after it
		settings.Baseline = config.BaselineStop
	}
	sub.Files = &hostfiles.Store{Layout: settings.Layout(c.Repo.Dir)}
	return &sub
}

// HasOwnPlan reports whether the command's plan is made for it, and is not the project's.
func (c *Command) HasOwnPlan() bool { return c.Task != "" || c.Job != nil }
