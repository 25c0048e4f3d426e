package ui

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/text"
)

// A Diagnosis is the output of `ralph-box doctor`.
type Diagnosis struct {
	Started  bool          `json:"box_started"`
	Install  event.Results `json:"install_failures,omitempty"`
	Hidden   []string      `json:"hidden_files,omitempty"`
	Refused  []string      `json:"refused_hosts,omitempty"`
	Compose  string        `json:"compose_file,omitempty"`
	Services string        `json:"proposed_services,omitempty"` // as config
}

func (d Diagnosis) String() string {
	var p page
	switch {
	case !d.Started:
		p.section("Box", "did not start")
	case len(d.Install) == 0:
		p.section("Box", "starts, and every install step and setup command passes")
	default:
		p.section("Box", append([]string{"starts"}, marks(d.Install)...)...)
	}
	p.section("Hidden", d.Hidden...)
	if len(d.Refused) > 0 {
		p.section("Refused", "to allow these hosts, add to .ralph/config.yaml:", `  allow_hosts: ["`+strings.Join(d.Refused, `", "`)+`"]`)
	}
	if d.Services != "" {
		p.section("Services", strings.Split("if the tests need these of "+d.Compose+", add to .ralph/config.yaml:\n"+text.Indent(d.Services, "  "), "\n")...)
	}
	return text.Clean(p.String())
}
