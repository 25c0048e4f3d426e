package project

import (
	"path"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/workflow"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// ReadWorkflow adds to the settings what the project's CI sets up for its tests. It is for the commands that start a
// box. The packages and services wait for UseTrustedWorkflow.
func ReadWorkflow(o *command.Options) {
	var names []string
	for _, name := range o.Repo.Dir.Entries(workflow.Folder) {
		names = append(names, path.Join(workflow.Folder, name))
	}
	o.Config.AddWorkflow(workflow.Find(worktree.TreeOnDisk(o.Repo.Dir, names)))
}

// UseTrustedWorkflow lets the workflow's packages and services take effect, if the user has approved them.
func UseTrustedWorkflow(o *command.Options) {
	if o.State.Trusts(o.Config.Workflow.Requests()) {
		o.Config.TrustWorkflow()
	}
}
