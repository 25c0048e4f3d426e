package hooks

import (
	"errors"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

func (d desk) withMemory(do func(*memory.DB) error) error {
	db, err := memory.Open(d.project.State.Memory())
	if err != nil {
		return err
	}
	defer db.Close()
	return do(db)
}

func (d desk) recall() (words string, err error) {
	err = d.withMemory(func(db *memory.DB) (err error) {
		words, err = db.Context(memory.Request{Budget: memoryBudget, Format: memory.Inject})
		return errors.Join(err, db.BeginSession(memory.Session{ID: d.call.Session, Agent: link.AgentClaude}))
	})
	return words, err
}

// outline matches as much of a command as is plain words, up to its subcommand.
var outline = lazy.Regexp(`^(Looked up|\w+)( [a-z./][\w./-]{0,39}( |$)([a-z][a-z-]{0,15}( |$))?)?`)

func (d desk) observe() error {
	subject := gjson.GetBytes(d.call.ToolInput, "[command,url,query].0").Str
	if file := gjson.GetBytes(d.call.ToolInput, "[file_path,notebook_path].0").Str; file != "" {
		subject = d.call.nameOf(file) // what lies outside is not the project's to remember
	}
	o, significant := memory.FromTool(d.call.Tool, d.mask(subject))
	if !significant {
		return nil
	}
	if o.Files == nil { // any argument may be a password, and a box can read this
		o.Title = strings.TrimSpace(outline.FindString(o.Title))
	}
	o.Session = d.call.Session
	return d.withMemory(func(db *memory.DB) error {
		_, err := db.Observe(o)
		return err
	})
}

func (d desk) summarise(peak int) error {
	return d.withMemory(func(db *memory.DB) error { return db.EndSession(d.call.Session, d.mask(d.call.LastMessage), peak) })
}

// mask hides the secrets of the user's environment, of the project's own files
// and those that the words assign, since a box can read the memory.
func (d desk) mask(words string) string {
	values := secret.In([]byte(strings.ReplaceAll(words, " ", "\n")))
	for _, entry := range d.call.Env {
		if name, value, _ := strings.Cut(entry, "="); secret.IsValue(name, value) {
			values = append(values, value)
		}
	}
	for _, name := range d.project.Dir.Entries(".") {
		if secret.IsFile(d.project.Dir, name) {
			file, _ := d.project.Dir.Read(name)
			values = append(append(values, secret.In(file.Data)...), secret.InJSON(file.Data)...)
		}
	}
	return string(secret.Set{}.With(values...).Mask([]byte(words)))
}
