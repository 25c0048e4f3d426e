package box

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newSource surveys a project whose ignored files are .env, data/ and node_modules/.
func newSource(t *testing.T, showFiles ...string) (*Source, *commandtest.Project) {
	t.Helper()
	p := commandtest.New(t, Files{
		".gitignore":            ".env\ndata/\nnode_modules/\n.ralph/\n",
		".env":                  "API_TOKEN=made-up-token-0123456789\n",
		"data/small.csv":        "1\n",
		"data/large.bin":        "2\n",
		"node_modules/dep/a.js": "3\n",
		".ralph/init.sh":        "true\n",
	})
	p.Options.Config.ShowFiles = showFiles
	cmd := p.Start()
	source := NewSource(cmd, branch.NewPosition(cmd))
	Must(t, source.SurveyCheckout())
	return source, p
}

func TestBoxGetsOnlyTheIgnoredFilesThatAreNamed(t *testing.T) {
	source, _ := newSource(t, "data/*.csv")
	shown, err := source.Shown()
	Must(t, err)
	Equal(t, "shown", fmt.Sprint(shown), "[data/small.csv]")
	Equal(t, "hidden", fmt.Sprint(source.Hidden()), "[.env]")
	Lacks(t, source.cmd.Secrets.MaskString("it is made-up-token-0123456789"), "made-up-token")
}

func TestFailedGateNamesTheIgnoredFilesThatItMissed(t *testing.T) {
	source, _ := newSource(t)
	output := "cannot open /workspace/data/small.csv. No data, no node_modules/dep/a.js, no data/other.csv"
	ending := source.GatesFailed("red", event.Results{{Gate: "test", Output: output}}, "mend it")
	Contains(t, ending.Fix, `show_files: ["data/small.csv"]`+"\nmend it")
}

func TestFileInRalphThatDisappearsStaysAsBoxesLastGotIt(t *testing.T) {
	source, p := newSource(t)
	initScript := func() string {
		files, err := source.HostFiles()
		Must(t, err)
		i := slices.IndexFunc(files, func(f folder.File) bool { return f.Name == ".ralph/init.sh" })
		return string(files[i].Data)
	}
	Equal(t, "at first", initScript(), "true\n")
	p.Sh("echo edited > .ralph/init.sh")
	Equal(t, "after an edit", initScript(), "edited\n")
	p.Sh("rm .ralph/init.sh")
	Equal(t, "after a removal", initScript(), "edited\n")
	p.Sh("git switch -qc other; echo other > .ralph/init.sh")
	Equal(t, "on another branch", initScript(), "edited\n")
}

func TestEditsOfTheHostsFilesAreBoundedAndMustBeOfGivenFiles(t *testing.T) {
	p := commandtest.New(t, nil)
	cmd := p.Start()
	given := []folder.File{{Name: ".ralph/prd.json"}}
	edits := link.Edits{Changed: given, Added: slices.Repeat([]string{".ralph/x"}, MaxListed+4)}
	Must(t, ReviewEdits(cmd, given, edits, nil))
	dropped := commandtest.All[event.EditsDropped](p)[0].Edits
	Equal(t, "first", dropped[0], "changed .ralph/prd.json")
	Equal(t, "beyond the bound", fmt.Sprint(dropped[MaxListed:]), "[made 5 more edits]")

	err := ReviewEdits(cmd, nil, edits, nil)
	Contains(t, fmt.Sprint(err), "which it was not given")
}
