package state

import (
	"encoding/json"

	"github.com/ralph-box/ralph-box/internal/folder"
)

const asideFile = "branches.json"

// An Aside is where runs in copies have got to with a plan. They never move a
// branch that is checked out, so the checkout does not show it.
type Aside struct {
	Branch string `json:"branch"`
	// Seen is the checkout's version of a tracked plan, when the last such run began.
	Seen []byte `json:"seen,omitempty"`
	// Held are the tracked plan and progress file as they stand with the branch at
	// Tip. They may have a block or a new feature that no commit has yet.
	Held []folder.File `json:"held,omitempty"`
	Tip  string        `json:"tip,omitempty"`
}

// File returns the content of a held file, or nil.
func (a Aside) File(name string) []byte {
	for _, file := range a.Held {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

// Aside is empty for a plan that no run in a copy has worked on.
func (p Project) Aside(plan string) Aside { return p.asides()[plan] }

// SetAside replaces it.
func (p Project) SetAside(plan string, a Aside) error {
	byPlan := p.asides()
	byPlan[plan] = a
	data, _ := json.Marshal(byPlan)
	return p.Write(folder.File{Name: asideFile, Data: data})
}

func (p Project) asides() map[string]Aside {
	byPlan := map[string]Aside{}
	if file, err := p.Read(asideFile); err == nil {
		_ = json.Unmarshal(file.Data, &byPlan)
	}
	return byPlan
}
