package control

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newProject returns a project's state folder, and the folder that stands for its git directory.
func newProject(t *testing.T) (project state.Project, gitDir string) {
	gitDir = t.TempDir()
	return state.ForProject(folder.Dir(t.TempDir()), gitDir), gitDir
}

func hold(t *testing.T, project state.Project, gitDir string) {
	unlock, err := project.ForRun().Lock(t.Context(), gitDir)
	Must(t, err)
	t.Cleanup(unlock)
}

func TestStopWithoutARunLeavesNoRequest(t *testing.T) {
	project, gitDir := newProject(t)
	result, err := RequestStop(project, gitDir, StopNow, 0)
	Must(t, err)
	Equal(t, "the result", result.String(), "No run is under way.\n")
	Equal(t, "a request", MailboxOf(project).IsStopRequested(StopNow), false)
}

func TestStopAfterTheIterationDoesNotWait(t *testing.T) {
	project, gitDir := newProject(t)
	hold(t, project, gitDir)
	result, err := RequestStop(project, gitDir, StopAfterIteration, 0)
	Must(t, err)
	Equal(t, "the result", result, StopResult{WasRunning: true, Running: true})
	Equal(t, "this request", MailboxOf(project).IsStopRequested(StopAfterIteration), true)
	Equal(t, "the other request", MailboxOf(project).IsStopRequested(StopNow), false)
}

func TestStopThatTimesOutStillStands(t *testing.T) {
	project, gitDir := newProject(t)
	hold(t, project, gitDir)
	_, err := RequestStop(project, gitDir, StopNow, 0)
	Contains(t, fmt.Sprint(err), "has not stopped")
	Equal(t, "the request", MailboxOf(project).IsStopRequested(StopNow), true)
}

func TestStopCannotReachARunWithAnotherStateFolder(t *testing.T) {
	project, gitDir := newProject(t)
	hold(t, state.ForProject(folder.Dir(t.TempDir()), gitDir), gitDir)
	_, err := RequestStop(project, gitDir, StopNow, 0)
	Contains(t, fmt.Sprint(err), "another state folder")
}
