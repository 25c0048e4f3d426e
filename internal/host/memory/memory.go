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

// A Store adds to a memory and reads it. It is a DB on the host, and what Dial returns in a box.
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

// A Type says what kind of thing an observation records.
type Type string

// These are the types of observation.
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

// A Source says who a record comes from. Where none is given, it is Loop.
type Source string

// These are the sources.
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

// A tier groups observations of like worth, so that the many tool calls cannot crowd out the few lessons. Its number is
// part of the database's format.
type tier int64

const (
	toolCallTier tier = iota
	historyTier
	failureTier
	lessonTier
)

// rollbackConcept is the concept that marks a rejected iteration.
const rollbackConcept = "rollback"

func (o Observation) tier() tier {
	switch {
	case o.Tool != "":
		return toolCallTier
	case slices.Contains(lessonTypes, o.Type):
		return lessonTier
	case o.Type == RalphIteration && o.Source != Agent && slices.Contains(o.Concepts, rollbackConcept):
		return failureTier
	}
	return historyTier
}

// key returns a digest that is the same for the same observation in any memory, and for each repeat of a tool call.
func (o Observation) key() []byte {
	o.ID = 0
	o.Repeats = 0
	if o.Tool != "" {
		o.Time = time.Time{}
		o.Session = ""
	}
	return digest(o)
}

// normalize cleans an observation, cuts it to size and fills in its defaults. It refuses one that is not valid.
func (o *Observation) normalize() error {
	if len(cleanLine(o.Title, maxText)) > maxTitle { // A long title goes into the text, so that nothing is lost.
		o.Text = strings.TrimSpace(o.Title + "\n" + o.Text)
	}
	o.Text = cleanText(o.Text, maxText)
	o.Title = cmp.Or(cleanLine(o.Title, maxTitle), cleanLine(o.Text, maxTitle))
	o.Concepts = cleanList(o.Concepts, maxName)
	o.Files = cleanList(o.Files, maxPath)
	cleanNames(&o.Feature, &o.Session, &o.Tool)
	if o.Tool != "" { // A box may add any number of tool calls, so they are kept small.
		o.Text = cleanText(o.Text, maxToolText)
		o.Concepts = o.Concepts[:min(len(o.Concepts), maxToolItems)]
		o.Files = o.Files[:min(len(o.Files), maxToolItems)]
	}
	if o.Title == "" {
		return problem.Usage("an observation needs a title").WithFix("say in a line what is to be remembered")
	}
	if err := o.Type.Check(); err != nil {
		return err
	}
	return normalizeOrigin(&o.Time, &o.Source)
}
