package terminal

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
)

// InitResult is the output of `ralph-box init`.
type InitResult struct {
	Project string `json:"project"`
	scaffold.Report
	Gates   []Gate `json:"gates"`
	Plan    *Plan  `json:"plan"`
	Drafted bool   `json:"drafted"`          // an agent wrote the plan
	Commit  string `json:"commit,omitempty"` // the commit that has a new project's skeleton
	// Offer says how to share the user's own files for an agent, if there are some that a box would not get.
	Offer string `json:"offer,omitempty"`
}

// A Gate is a gate that `ralph-box init` detected.
type Gate struct {
	Name    string `json:"name"`
	Command string `json:"command"`
}

func (i InitResult) String() string {
	var head, tail page
	head.section("Project", i.Project)
	head.section("Wrote", i.Written...)
	head.section("Kept", i.Kept...)
	var gates []string
	for _, g := range i.Gates {
		gates = append(gates, g.Name+": "+g.Command)
	}
	if gates == nil {
		gates = []string{"none was detected; name one in " + scaffold.ConfigFile + ", or run `ralph-box doctor --fix`"}
	}
	head.section("Gates", gates...)

	steps := []string{"commit .ralph, so that CI and a server have it", "ralph-box run"}
	switch {
	case i.Commit != "":
		tail.section("Commit", git.Short(i.Commit)+" has the skeleton and the plan")
		steps = []string{"read the plan, and then: ralph-box run"}
	case i.Drafted:
		steps = slices.Insert(steps, 0, "read the plan")
	case slices.Contains(i.Written, i.Plan.File):
		const write = `write your features into the plan, or let an agent: ralph-box init "what to build"`
		steps = slices.Insert(steps, 0, write)
	}
	tail.section("To do", steps...)
	if i.Offer != "" {
		tail.section("Optional", strings.Split(i.Offer, "\n")...)
	}
	return text.Clean(head.String() + i.Plan.Text(i.Drafted) + tail.String())
}
