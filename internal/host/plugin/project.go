package plugin

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// The plugin's files in a project's state folder.
const (
	hooksFolder   = "hooks"
	enabledFile   = hooksFolder + "/enabled"
	forceExitFile = hooksFolder + "/force-exit"
	lastGatesFile = hooksFolder + "/gates.json"

	tokenFile = "ralph-box-hooks" // in the git directory
)

// A Project is a repository as the hooks and the status line know it.
type Project struct {
	Dir    folder.Dir
	GitDir string
	State  state.Project
}

// ErrNoProject means a folder outside any repository.
var ErrNoProject = errors.New("this is not in a git repository")

// Find returns the project around a folder. It makes one call of git, since it
// runs after every tool.
func Find(ctx context.Context, dir string) (Project, error) {
	out, err := git.Runner{Dir: dir}.Output(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir")
	top, gitDir, found := strings.Cut(out, "\n")
	if dir == "" || err != nil || !found {
		return Project{}, ErrNoProject
	}
	root, err := state.Root()
	return Project{Dir: folder.Dir(top), GitDir: gitDir, State: state.ForProject(root, top)}, err
}

func (p Project) write(name string, data []byte) error {
	if err := state.Make(folder.Dir(p.State.Path(hooksFolder))); err != nil {
		return err
	}
	return p.State.Write(folder.File{Name: name, Data: data})
}

// Enable lets the hooks run the project's formatter and gates on this machine.
// A run does not imply that: its box is there for code that is not trusted.
// The same token goes in the git directory, so that it does not hold for another
// repository at the same path.
func (p Project) Enable() error {
	token := []byte(rand.Text())
	stateErr := p.write(enabledFile, token)
	gitErr := folder.Dir(p.GitDir).Write(folder.File{Name: tokenFile, Data: token})
	return errors.Join(stateErr, gitErr)
}

// IsEnabled reports whether the user has called Enable for this repository.
func (p Project) IsEnabled() bool {
	allowed, err := p.State.Read(enabledFile)
	token, _ := folder.Dir(p.GitDir).Read(tokenFile)
	return err == nil && bytes.Equal(allowed.Data, token.Data)
}

// DisableAll undoes Enable for every project, with all that the hooks kept
// outside the ledger and the memory.
func DisableAll(stateRoot folder.Dir) (err error) {
	for _, project := range state.Projects(stateRoot) {
		err = errors.Join(err, os.RemoveAll(project.Path(hooksFolder)))
		_ = os.Remove(string(project.Dir)) // succeeds only if the folder is now empty
	}
	return err
}

func (p Project) sessions() sessions { return sessions(p.State.Path(hooksFolder + "/sessions")) }

// ForceExit lets the next stop through.
func (p Project) ForceExit() error { return p.write(forceExitFile, nil) }

// takeForceExit is true once after ForceExit.
func (p Project) takeForceExit() bool { return os.Remove(p.State.Path(forceExitFile)) == nil }

// lastGates is how the gates last ended in a Stop hook. It is kept apart from the
// loop's results, which alone are a verdict.
type lastGates struct {
	Time   time.Time
	Failed []string
}

// setLastGates records results, if there are any.
func (p Project) setLastGates(results event.Results) error {
	if len(results) == 0 {
		return nil
	}
	failed := results.Filter(func(r event.GateFinished) bool { return !r.Passed })
	data, _ := json.Marshal(lastGates{Time: time.Now(), Failed: failed.Names()})
	return p.write(lastGatesFile, data)
}

// lastGates returns what setLastGates has recorded.
func (p Project) lastGates() (g lastGates) {
	file, _ := p.State.Read(lastGatesFile)
	_ = json.Unmarshal(file.Data, &g)
	return g
}
