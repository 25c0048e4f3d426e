package harness

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The names of forgetest that tests of the whole program use.
const (
	GitHub = forgetest.GitHub
	GitLab = forgetest.GitLab

	ForgeToken = forgetest.Token
	RequestURL = forgetest.FirstRequestURL

	Maintainer = forgetest.Maintainer
	Stranger   = forgetest.Stranger
	Triager    = forgetest.Triager
	Self       = forgetest.Self

	CheckPending = forgetest.CheckPending
	CheckPassed  = forgetest.CheckPassed
	CheckFailed  = forgetest.CheckFailed
)

type (
	// A ForgeRequest is a pull request or a merge request.
	ForgeRequest = forgetest.Request
	// A CheckState is how a job of CI stands.
	CheckState = forgetest.CheckState
)

// A ForgeState is the newest open request, which is the zero value while there is none, and how the server behaves.
type ForgeState struct {
	forgetest.Request
	forgetest.Behaviour
}

// A Forge is the stand-in for GitHub or GitLab that a project's origin leads to.
type Forge struct {
	*forgetest.Server
	p *Project
}

// NewForge starts a Forge of a kind, makes it the project's origin, and pushes main. It replaces
// the project's Env with the token and the address, in that order.
func NewForge(p *Project, kind string) *Forge {
	p.Helper()
	f := &Forge{Server: forgetest.New(p, kind), p: p}
	p.Env = slices.Clone(f.Env)
	p.Sh(fmt.Sprintf(`git remote add origin %[2]s; git config url.%[1]s.insteadOf %[2]s
		git push -q origin main`, f.Bare, f.Remote))
	return f
}

// NewForgeProject returns a project that has its plan in git, and its Forge.
func NewForgeProject(t testing.TB, kind string, features int) (*Project, *Forge) {
	t.Helper()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(features)})
	p.Sh("git add .ralph; git commit -qm plan")
	return p, NewForge(p, kind)
}

// State returns a copy of the state.
func (f *Forge) State() ForgeState {
	var state ForgeState
	for _, request := range f.Requests() {
		if request.IsOpen {
			state.Request = request
		}
	}
	f.Behave(func(b *forgetest.Behaviour) { state.Behaviour = *b })
	return state
}

// Change edits the state.
func (f *Forge) Change(edit func(*ForgeState)) {
	state := f.State()
	edit(&state)
	f.Behave(func(b *forgetest.Behaviour) { *b = state.Behaviour })
	if state.Number != 0 {
		f.EditRequest(state.Number, func(r *ForgeRequest) { *r = state.Request })
	}
}

// Squash merges the newest open request.
func (f *Forge) Squash() {
	f.p.Helper()
	f.Merge(f.State().Number)
}

// Checkout returns the project as a CI job gets it: shallow, detached and with no state.
func (f *Forge) Checkout() *Project {
	f.p.Helper()
	const script = `git init -q; git config user.name Job; git config user.email job@example.test
		git remote add origin %[2]s; git config url.file://%[1]s.insteadOf %[2]s
		git fetch -q --depth 1 origin main; git checkout -q --detach FETCH_HEAD`
	job := *f.p
	job.Dir = f.p.TempDir()
	job.Home = f.p.TempDir()
	job.Sh(fmt.Sprintf(script, f.Bare, f.p.Sh("git config remote.origin.url")))
	return &job
}
