package criterion

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// A Case is a criterion with one input. Exactly one of its fields is set.
type Case struct {
	Text    string   `json:"text,omitempty"` // prose, for an observer agent to carry out
	Command *Command `json:"command,omitempty"`
	Call    *Call    `json:"call,omitempty"`
	Visit   *Visit   `json:"visit,omitempty"`
}

// A Command is a check of the kind CLI.
type Command struct {
	Run      string   `json:"run"`
	Stdin    string   `json:"stdin,omitempty"`
	Expect   []string `json:"expect,omitempty"`
	ExitCode int      `json:"exit_code,omitempty"`
}

// A Call is a check of the kind API.
type Call struct {
	Request evidence.Request           `json:"request"`
	Status  string                     `json:"status"` // three digits, with x for any
	Expect  []string                   `json:"expect,omitempty"`
	JSON    map[string]json.RawMessage `json:"json,omitempty"` // values by their paths
}

// A Visit is a check of the kind UI.
type Visit struct {
	Steps    []Step `json:"steps"`
	Question string `json:"question,omitempty"` // a judge must answer yes to it from a screenshot of the last page
}

// A Step is an action, and the texts that the page shows after it.
type Step struct {
	evidence.Step
	Expect []string `json:"expect,omitempty"`
}

// IsProse reports whether the case is only words, which an observer agent must carry out.
func (c Case) IsProse() bool { return c.Command == nil && c.Call == nil && c.Visit == nil }

// String puts the case in words.
func (c Case) String() string {
	var parts []string
	add := func(format string, values ...string) {
		for _, value := range values {
			if value != "" {
				parts = append(parts, fmt.Sprintf(format, value))
			}
		}
	}
	switch {
	case c.Command != nil:
		add("`%s`", c.Command.Run)
		add("given %q", c.Command.Stdin)
		add("exits %s", fmt.Sprint(c.Command.ExitCode))
		add("and prints %q", c.Command.Expect...)
	case c.Call != nil:
		add("%s", c.Call.Request.Method, c.Call.Request.Path)
		add("with %s", c.Call.Request.Body)
		add("answers %s", c.Call.Status)
		add("and has %q", c.Call.Expect...)
		for _, path := range slices.Sorted(maps.Keys(c.Call.JSON)) {
			add("and %s", path+" is "+string(c.Call.JSON[path]))
		}
	case c.Visit != nil:
		for _, step := range c.Visit.Steps {
			add("%s", Action(step.Step))
			add("see %q", step.Expect...)
		}
		add("answer yes to %q", c.Visit.Question)
		return strings.Join(parts, ", ")
	}
	return cmp.Or(c.Text, strings.Join(parts, " "))
}

// Action puts a step in words. It returns "" for a step that only looks at the page.
func Action(s evidence.Step) string {
	switch {
	case s.Open != "":
		return "open " + s.Open
	case s.Click != "":
		return fmt.Sprintf("click %q", s.Click)
	case s.Fill != "":
		return fmt.Sprintf("fill %q with %q", s.Fill, s.Value)
	case s.Press != "":
		return "press " + s.Press
	}
	return ""
}
