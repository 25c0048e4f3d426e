// Package memory is what a project's iterations leave for those that follow: a
// searchable SQLite database on the host, which a box may add to and read.
// Whatever enters it is first cleaned of control characters and cut to size.
package memory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// EnvURL is the variable that tells a command in a box where to Dial.
const EnvURL = "RALPH_MEMORY_URL"

// A Store is all that adds to a memory or reads it.
type Store interface {
	Observe(Observation) (int64, error)
	AddCheckpoint(Checkpoint) error
	AddIteration(Iteration) error
	Search(Query) ([]Observation, error)
	Get(ids ...int64) ([]Observation, error)
	Timeline(Span) ([]Observation, error)
	Context(Request) (string, error)
	Export() (Archive, error)
}

// A Type is what an observation tells of.
type Type string

// The types.
const (
	Bugfix         Type = "bugfix"
	Feature        Type = "feature"
	Refactor       Type = "refactor"
	Discovery      Type = "discovery"
	Decision       Type = "decision"
	Change         Type = "change"
	CheckpointType Type = "checkpoint"
	RalphIteration Type = "ralph_iteration"
	Handoff        Type = "handoff"
	Shard          Type = "shard"
	LinearSync     Type = "linear_sync"
)

var (
	lessonTypes  = []Type{Bugfix, Feature, Refactor, Discovery, Decision, Change}
	historyTypes = []Type{CheckpointType, RalphIteration, Handoff, Shard, LinearSync}
)

// TypeNames lists the types for a person.
func TypeNames() string {
	var names []string
	for _, t := range slices.Concat(lessonTypes, historyTypes) {
		names = append(names, string(t))
	}
	return strings.Join(names, ", ")
}

// Check refuses an unknown type.
func (t Type) Check() error {
	if slices.Contains(lessonTypes, t) || slices.Contains(historyTypes, t) {
		return nil
	}
	return problem.Usage("%.40q is no type of observation", t).WithFix("use one of %s", TypeNames())
}

// A Source is whose word a record is. Where none is given, it is the loop's.
type Source string

// The sources.
const (
	Loop  Source = "loop"
	Agent Source = "agent"
	User  Source = "user"
)

// An Observation is one thing worth remembering.
type Observation struct {
	ID       int64     `json:"id"`
	Time     time.Time `json:"time"`
	Type     Type      `json:"type"`
	Title    string    `json:"title"`
	Text     string    `json:"text,omitempty"`
	Concepts []string  `json:"concepts,omitempty"`
	Files    []string  `json:"files,omitempty"`
	Feature  string    `json:"feature,omitempty"`
	Session  string    `json:"session,omitempty"`
	Source   Source    `json:"source"`
	// Tool marks the record of a tool call. A repeat of one adds to its Repeats,
	// and brings its Time and Session up to date.
	Tool    string `json:"tool,omitempty"`
	Repeats int    `json:"repeats,omitempty"`
}

// A shelf holds observations of like worth, so that the many cannot crowd out
// the few. Its number is part of the database's format.
type shelf int64

const (
	routine shelf = iota // tool calls
	history
	failures
	lessons
)

// rollback is the concept that marks a rejected iteration.
const rollback = "rollback"

func (o Observation) shelf() shelf {
	switch {
	case o.Tool != "":
		return routine
	case slices.Contains(lessonTypes, o.Type):
		return lessons
	case o.Type == RalphIteration && o.Source != Agent && slices.Contains(o.Concepts, rollback):
		return failures
	}
	return history
}

// key is the same for the same observation in any memory.
func (o Observation) key() []byte {
	o.ID, o.Repeats = 0, 0
	if o.Tool != "" {
		o.Time, o.Session = time.Time{}, ""
	}
	return digest(o)
}

func (o *Observation) tidy() error {
	if len(line(o.Title, maxText)) > maxTitle { // so that the cut loses nothing
		o.Text = strings.TrimSpace(o.Title + "\n" + o.Text)
	}
	o.Text = block(o.Text, maxText)
	o.Title = cmp.Or(line(o.Title, maxTitle), line(o.Text, maxTitle))
	o.Concepts, o.Files = list(o.Concepts, maxName), list(o.Files, maxPath)
	names(&o.Feature, &o.Session, &o.Tool)
	if o.Tool != "" { // a box may add any number of these
		o.Text = block(o.Text, maxToolText)
		o.Concepts, o.Files = o.Concepts[:min(len(o.Concepts), maxToolItems)], o.Files[:min(len(o.Files), maxToolItems)]
	}
	if o.Title == "" {
		return problem.Usage("an observation needs a title").WithFix("say in a line what is to be remembered")
	}
	return cmp.Or(o.Type.Check(), stamp(&o.Time), sign(&o.Source))
}
