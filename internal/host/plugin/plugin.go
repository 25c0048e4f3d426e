// Package plugin is ralph-box in the user's own Claude Code: its files, its status line, which
// projects its hooks may act in, and the state that they keep of a session.
package plugin

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"strings"
	"text/template"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed all:files
var templates embed.FS

// A Plugin is the files for one copy of ralph-box.
type Plugin struct {
	Program string // an absolute path
	Hooks   string // the "hooks" object
}

// Run returns a subcommand as a shell takes it.
func (p Plugin) Run(subcommand string) string { return gate.Quote(p.Program) + " " + subcommand }

// Allow returns the allowed-tools of a command that runs these subcommands.
func (p Plugin) Allow(subcommands ...string) string {
	rules := make([]string, len(subcommands))
	for i, subcommand := range subcommands {
		rules[i] = "Bash(" + p.Run(subcommand) + ":*)"
	}
	list, _ := json.Marshal(rules)
	return string(list)
}

func (p Plugin) files() (files []folder.File, err error) {
	err = fs.WalkDir(templates, "files", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var data bytes.Buffer
		err = template.Must(template.ParseFS(templates, name)).Execute(&data, p)
		files = append(files, folder.File{Name: strings.TrimPrefix(name, "files/"), Data: data.Bytes()})
		return err
	})
	return files, err
}
