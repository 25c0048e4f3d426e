package scaffold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAddOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	Sh(t, dir, "echo mine > file; ln -s missing link")
	var report Report
	for _, name := range []string{"file", "link", "new"} {
		Must(t, report.Add(folder.Dir(dir), folder.File{Name: name, Data: []byte("ours\n")}))
	}
	Equal(t, "written", fmt.Sprint(report.Written), "[new]")
	Equal(t, "kept", fmt.Sprint(report.Kept), "[file link]")
	Equal(t, "content", Sh(t, dir, "cat file new; readlink link"), "mine\nours\nmissing")
}

func TestIgnoreLetsGitSeeOnlyWhatIsShared(t *testing.T) {
	dir := NewRepo(t, Files{
		IgnoreFile:                string(Ignore(".ralph/plans/mine.yaml")),
		ConfigFile:                "",
		".ralph/plans/mine.yaml":  "",
		".ralph/plans/other.yaml": "",
		".ralph/specs/a/b.md":     "",
		".ralph/progress.txt":     "",
	})
	Equal(t, "tracked", Sh(t, dir+"/.ralph", "git ls-files | xargs"),
		".gitignore config.yaml plans/mine.yaml specs/a/b.md")
}

func TestStarterIsAPlanInEachFormat(t *testing.T) {
	for _, name := range []string{"prd.json", "plan.yaml", "PLAN.md"} {
		data, err := Starter(name)
		Must(t, err)
		p, err := plan.Parse(name, data)
		Must(t, err)
		Equal(t, "features of "+name, len(p.Features), 1)
		Equal(t, "is the starter", IsStarter(folder.File{Name: name, Data: data}), true)
		Equal(t, "is the starter after an edit", IsStarter(folder.File{Name: name, Data: append(data, '\n')}), false)
	}
}

func TestRequirementsReplaceNoOthers(t *testing.T) {
	dir := t.TempDir()
	Files{".ralph/specs/requirements.md": "first\n"}.Write(t, dir)
	Equal(t, "the same", Requirements(folder.Dir(dir), "first").Name, ".ralph/specs/requirements.md")
	Equal(t, "others", Requirements(folder.Dir(dir), "second").Name, ".ralph/specs/requirements-2.md")
}

func TestIsBlank(t *testing.T) {
	for names, want := range map[string]bool{
		"":                                    true,
		"README LICENSE .gitignore docs/a.md": true,
		".ralph/init.sh":                      true,
		"requirements.txt":                    true,
		"requirements.txt README.md":          false,
		"CMakeLists.txt":                      false,
		"README.md main.go":                   false,
	} {
		Equal(t, names, IsBlank(strings.Fields(names)), want)
	}
}
