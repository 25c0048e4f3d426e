package planstore

import (
	"bytes"
	"context"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/state"
)

// Ahead returns the version of a tracked plan that runs in copies have left, if the
// next one will go on from it as it is: the checkout's and the branch are unchanged.
func Ahead(ctx context.Context, dir folder.Dir, project state.Project, name string) (state.Aside, bool) {
	aside := project.Aside(name)
	left := aside.File(name)
	if left == nil || bytes.Equal(left, aside.Seen) {
		return state.Aside{}, false
	}
	if users, err := owned.Read(dir, name); err != nil || !bytes.Equal(users.Data, aside.Seen) {
		return state.Aside{}, false
	}
	if r, err := repo.Open(ctx, string(dir)); err != nil || r.Tip(ctx, aside.Branch) != aside.Tip {
		return state.Aside{}, false
	}
	return aside, true
}

// asideCustody lets a command edit that version.
type asideCustody struct {
	project state.Project
	plan    string
}

func (c asideCustody) Held() ([]folder.File, bool, error) {
	return c.project.Aside(c.plan).Held, true, nil
}

func (c asideCustody) Hold(files []folder.File) error {
	aside := c.project.Aside(c.plan)
	aside.Held = files
	return c.project.SetAside(c.plan, aside)
}
