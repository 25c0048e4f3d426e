package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Diagnosis is the output of `ralph-box doctor`.
type Diagnosis struct {
	OK       bool      `json:"ok"` // no check failed
	Checks   []Check   `json:"checks"`
	Settings []Setting `json:"settings"`

	Started  bool          `json:"box_started"`
	Install  event.Results `json:"install_failures,omitempty"`
	Hidden   []string      `json:"hidden_files,omitempty"`
	Refused  []string      `json:"refused_hosts,omitempty"`
	Compose  string        `json:"compose_file,omitempty"`
	Services string        `json:"proposed_services,omitempty"` // YAML to add to the config
}

// A Check is one thing that a run needs.
type Check struct {
	Name   string      `json:"name"`
	Status CheckStatus `json:"status"`
	Detail string      `json:"detail"`
	Fix    string      `json:"fix"`
}

// CheckStatus is how a check went.
type CheckStatus string

// The statuses.
const (
	CheckPassed  CheckStatus = "ok"
	CheckWarned  CheckStatus = "warning"
	CheckFailed  CheckStatus = "failed"
	CheckSkipped CheckStatus = "skipped"
)

var checkMarks = map[CheckStatus]string{CheckPassed: "✓", CheckWarned: "!", CheckFailed: "✗", CheckSkipped: "-"}

// A Setting is a value and where it came from.
type Setting struct {
	Name      string `json:"name"`
	Value     string `json:"value"`
	From      string `json:"from"`
	IsDefault bool   `json:"default"`
}

func (c Check) String() string {
	const margin = "                "
	if c.Status == CheckSkipped {
		c.Detail = "skipped: " + c.Detail
	}
	detail := strings.TrimSpace(text.Indent(c.Detail, margin))
	line := fmt.Sprintf("  %s %-11s %s\n", checkMarks[c.Status], c.Name, detail)
	if c.Fix != "" {
		line += text.Indent("fix: "+c.Fix, margin) + "\n"
	}
	return text.Clean(line)
}

// String returns what follows the checks, each of which is shown as it ends. Only JSON has the settings that are at
// their defaults.
func (d Diagnosis) String() string {
	var p page
	if hints := d.hints(); hints != "" {
		p.WriteString("\n" + hints)
	}
	count := map[CheckStatus]int{}
	for _, c := range d.Checks {
		count[c.Status]++
	}
	fmt.Fprintf(&p, "\n%d passed, %d failed, %s, %d skipped\n",
		count[CheckPassed], count[CheckFailed], text.Count(count[CheckWarned], "warning"), count[CheckSkipped])
	return text.Clean(p.String())
}

func (d Diagnosis) givenSettings() []string {
	var given []string
	for _, s := range d.Settings {
		if !s.IsDefault {
			given = append(given, fmt.Sprintf("%s = %s  (%s)", s.Name, cmp.Or(text.Line(s.Value, 200), "none"), s.From))
		}
	}
	return given
}

func (d Diagnosis) hints() string {
	var p page
	p.section("Settings", d.givenSettings()...)
	p.section("Install", gateLines(d.Install)...)
	p.section("Hidden", d.Hidden...)
	if len(d.Refused) > 0 {
		p.section("Refused", "to allow these hosts, add to .ralph/config.yaml:",
			`  allow_hosts: ["`+strings.Join(d.Refused, `", "`)+`"]`)
	}
	if d.Services != "" {
		hint := "if the tests need these of " + d.Compose + ", add to .ralph/config.yaml:\n" +
			text.Indent(d.Services, "  ")
		p.section("Services", strings.Split(hint, "\n")...)
	}
	return p.String()
}
