package host

import (
	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/problem"
)

const engineIsBlind = "the engine cannot see the project or the state folder"

var errNotMountable = problem.Usage("this command works in your checkout, and %s", engineIsBlind).
	WithFix("use Docker on this machine, or --engine none where you trust the project; `run` and `verify` work on any engine")

func (r *run) workspaceName() string {
	if r.files.Copy {
		return config.WorkspaceCopy
	}
	return config.WorkspaceMount
}

// whyCopy returns what in the settings asks for a copy, or "".
func (r *run) whyCopy() string {
	switch c := r.Config; {
	case c.Parallel > 1:
		return "--parallel gives each box a copy"
	case c.Engine == config.EngineKubernetes:
		return "a pod gets a copy"
	case c.Workspace == config.WorkspaceCopy:
		return "the workspace is a copy"
	default:
		return ""
	}
}

// chooseWorkspace leaves an engine that does not answer for later, since there may
// be nothing to do.
func (r *run) chooseWorkspace() error {
	c, why := r.Config, r.whyCopy()
	if why == "" && r.connect() == nil && r.engine != nil {
		if sees, err := r.engineSees(); sees || err != nil {
			return err
		}
		if why = engineIsBlind; c.Workspace == config.WorkspaceAuto {
			r.noticef(event.Info, "The box gets a copy, since %s", why)
		}
	}
	switch {
	case why == "":
		return nil
	case c.Workspace == config.WorkspaceMount:
		return problem.Usage("the workspace is set to mount, but %s", why).WithFix("pass --workspace copy, or leave that setting out")
	case c.Agent == link.AgentManual || c.FallbackAgent == link.AgentManual:
		return problem.Usage("the manual agent works in your checkout, but %s", why).WithFix("choose another agent, or use a mount on this machine")
	case why == engineIsBlind && len(c.Mounts) > 0:
		return problem.Usage("%s is to be mounted, but %s, and so no folder of this machine's", c.Mounts[0].Source, why).
			WithFix("leave out --mount, and put those files in the image or name them in show_files")
	default:
		r.files.Copy = true
		return nil
	}
}

// engineSees takes no folder that is shared over a network for a project's own,
// unless the user does: locks and mounts over it would not hold.
func (r *run) engineSees() (bool, error) {
	engine, isDocker := r.engine.(docker)
	if !isDocker || engine.IsOverSSH() && r.Config.Workspace != config.WorkspaceMount {
		return false, nil
	}
	if _, isHere := engine.DataDir(); isHere {
		return true, nil
	}
	owner, err := r.State.ID()
	if err == nil {
		err = r.Repo.Dir.Mkdir(owned.Folder)
	}
	if err != nil {
		return false, err
	}
	return engine.Sees(r.stopping, owner, r.Repo.Dir.Path(owned.Folder), string(r.State.Temp()))
}

// checkMountable is for the commands that work on the files as they are.
func (r *run) checkMountable() error {
	if r.engine == nil {
		return nil
	}
	if sees, err := r.engineSees(); sees || err != nil {
		return err
	}
	return errNotMountable
}
