package terminal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Preview is the output of `ralph-box run --dry-run`.
type Preview struct {
	Sealed    bool     `json:"sealed"`
	Untrusted bool     `json:"needs_trust"`
	Image     string   `json:"image"`
	Mounts    []Mount  `json:"mounts,omitempty"`
	Hidden    []string `json:"hidden_files,omitempty"`
	Shown     []string `json:"shown_files,omitempty"`
	Variables []string `json:"variables,omitempty"` // their names
	Models    []string `json:"model_hosts"`
	Exposed   []string `json:"exposed_credentials"` // Cursor's, which the box can read
	Reviewer  string   `json:"reviewer,omitempty"`
	Network   string   `json:"network"`
	Hosts     []string `json:"hosts,omitempty"` // besides the default registries
	Services  []string `json:"services,omitempty"`
	Published []string `json:"published,omitempty"`
	Commands  []string `json:"commands,omitempty"`
	// AgentFiles are the user's own files of which an agent gets copies. AgentFilesLeftOut says why others stay behind.
	AgentFiles        []string `json:"agent_files,omitempty"`
	AgentFilesLeftOut []string `json:"agent_files_left_out,omitempty"`
	// Feature is the only one that the run would build, if the user has named one.
	Feature string `json:"feature,omitempty"`
	// Stop is why a run would end before it gives a feature to an agent.
	Stop *event.Ending `json:"would_stop,omitempty"`
}

// A Mount is a path in the box.
type Mount struct {
	Source   string `json:"source,omitempty"` // on the host; absent for a volume
	Target   string `json:"target"`
	ReadOnly bool   `json:"read_only"`
	Kept     bool   `json:"kept,omitempty"`
}

var networkReach = map[string]string{
	"registries": "the package registries of the image's tools, and their download hosts, for reading",
	"open":       "any public host",
}

func (v Preview) String() string {
	var p page
	if v.Untrusted {
		p.section("Trust", "a run would ask for it first; `ralph-box trust` shows for what")
	}
	if v.Stop != nil {
		p.section("Stops", "a run would build nothing, since "+v.Stop.Message, "Fix: "+v.Stop.Fix)
	}
	p.section("Builds", v.Feature)
	if !v.Sealed {
		p.section("Sees", "all that you can, since there is no box (--engine none)")
		p.section("Runs", v.Commands...)
		p.section("Reviewer", v.Reviewer)
		return text.Clean(p.String())
	}
	var mounts []string
	for _, m := range v.Mounts {
		access := "writable"
		source := cmp.Or(m.Source, "a volume that ends with the box")
		if m.ReadOnly {
			access = "read-only"
		}
		if m.Kept {
			source = "a volume that lasts between runs"
		}
		mounts = append(mounts, fmt.Sprintf("%s (%s): %s", m.Target, access, source))
	}
	p.section("Image", v.Image)
	p.section("Sees", mounts...)
	p.section("Hidden", v.Hidden...)
	p.section("Shown", v.Shown...)
	p.section("Copies", v.AgentFiles...)
	p.section("Left out", v.AgentFilesLeftOut...)
	p.section("Variables", cmp.Or(text.List(v.Variables), "none of the host's"))
	var models []string
	for _, host := range v.Models {
		models = append(models, "the model at "+host+", without seeing its key")
	}
	p.section("Reaches", slices.Concat(models, []string{networkReach[v.Network]}, v.Hosts)...)
	p.section("Can read", v.Exposed...)
	p.section("Services", v.Services...)
	p.section("Published", v.Published...)
	p.section("Runs", v.Commands...)
	p.section("Reviewer", v.Reviewer)
	return text.Clean(p.String())
}
