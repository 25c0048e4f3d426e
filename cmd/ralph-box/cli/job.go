package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/ship/ci"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// reportToJob writes the JUnit file and GitHub's outputs as the run ends, while it
// still holds the project.
func (a *app) reportToJob(o *command.Options) {
	project, junit := o.Repo.Dir, o.Config.JUnit
	if junit == "" && ci.Detect() != ci.GitHub {
		return
	}
	var record ci.Record
	show := o.View
	o.View = func(e event.Event) {
		record.Hear(e)
		if _, last := e.Payload.(event.RunFinished); last {
			if err := errors.Join(record.TellGitHub(), writeReport(project, junit, record.JUnit())); err != nil {
				a.view.Warn("The job's report cannot be written: " + err.Error())
			}
		}
		show(e)
	}
}

// writeReport follows no link that the box could have made.
func writeReport(project folder.Dir, name string, data []byte) error {
	if name == "" {
		return nil
	}
	dir, rest := hostfiles.Locate(project, name)
	if info, err := os.Lstat(dir.Path(rest)); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", name)
	}
	if err := os.MkdirAll(string(dir), 0o755); err != nil {
		return err
	}
	return dir.Write(folder.File{Name: rest, Data: data})
}
