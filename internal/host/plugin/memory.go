package plugin

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
)

func (t *tracker) withMemory(do func(*memory.DB) error) error {
	db, err := memory.Open(t.project.State.Memory())
	if err != nil {
		return err
	}
	defer db.Close()
	return do(db)
}

// recall returns the memory to start a session with, and notes the session in it.
func (t *tracker) recall() (words string, err error) {
	err = t.withMemory(func(db *memory.DB) (err error) {
		words, err = db.Context(memory.Request{Budget: claudehook.MemoryBudget, Format: memory.Inject})
		beginErr := db.BeginSession(memory.Session{ID: t.call.Session, Agent: "claude"})
		return errors.Join(err, beginErr)
	})
	return words, err
}

// commandOutline matches as much of a command as is plain words, up to its subcommand.
var commandOutline = lazy.Regexp(`^(Looked up|\w+)( [a-z./][\w./-]{0,39}( |$)([a-z][a-z-]{0,15}( |$))?)?`)

// ObserveTool adds a tool call to the memory, if it is worth remembering.
func (t *tracker) ObserveTool() error {
	subject := gjson.GetBytes(t.call.ToolInput, "[command,url,query].0").Str
	if file := gjson.GetBytes(t.call.ToolInput, "[file_path,notebook_path].0").Str; file != "" {
		subject = t.call.NameIn(t.settings.Dir, file) // empty outside the project, so it is not remembered
	}
	o, significant := memory.FromTool(t.call.Tool, t.mask(subject))
	if !significant {
		return nil
	}
	if o.Files == nil { // any argument may be a password, and a box can read the memory
		o.Title = strings.TrimSpace(commandOutline.FindString(o.Title))
	}
	o.Session = t.call.Session
	return t.withMemory(func(db *memory.DB) error {
		_, err := db.Observe(o)
		return err
	})
}

// saveSummary keeps the agent's last message as the session's summary, with the context's peak.
func (t *tracker) saveSummary(peak int) error {
	return t.withMemory(func(db *memory.DB) error {
		return db.EndSession(t.call.Session, t.mask(t.call.LastMessage), peak)
	})
}

// mask hides the secrets of the user's environment, of the project's own files
// and those that the words assign, since a box can read the memory.
func (t *tracker) mask(words string) string {
	values := secret.In([]byte(strings.ReplaceAll(words, " ", "\n")))
	for _, entry := range t.settings.Env {
		if name, value, _ := strings.Cut(entry, "="); secret.IsValue(name, value) {
			values = append(values, value)
		}
	}
	for _, name := range t.project.Dir.Entries(".") {
		if secret.IsFile(t.project.Dir, name) {
			file, _ := t.project.Dir.Read(name)
			values = slices.Concat(values, secret.In(file.Data), secret.InJSON(file.Data))
		}
	}
	return string(secret.Set{}.With(values...).Mask([]byte(words)))
}
