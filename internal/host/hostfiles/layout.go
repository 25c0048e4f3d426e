package hostfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Folder is the project's folder for ralph-box.
const Folder = ".ralph"

// Layout says where the host's files are. A name is relative to the project if
// the file lies in it, and absolute if not.
type Layout struct {
	Project  folder.Dir `json:"project"`
	Plan     string     `json:"plan"`
	Progress string     `json:"progress"`
	// ProjectPlan is the project's own plan, while a run works on another. It stays reserved.
	ProjectPlan string `json:"spared,omitempty"`
	Log         string `json:"log,omitempty"`
	JUnit       string `json:"junit,omitempty"`
	// Reading is how the plan is read.
	Reading plan.Reading `json:"reading,omitzero"`
	// OpenPlans are the plans with open work, if there are several and none was named. Plan does not exist then.
	OpenPlans []string `json:"-"`
}

// WithPlan returns the layout with another plan, and with the way in which that is read now.
func (l Layout) WithPlan(name string, unit plan.Unit) Layout {
	l.Plan = name
	l.Reading = l.Place().Reading(unit)
	return l
}

// Place returns where the plan lies among the files around it.
func (l Layout) Place() plan.Place {
	if filepath.IsAbs(l.Plan) {
		return plan.Place{Root: "/", Name: strings.TrimPrefix(l.Plan, "/")}
	}
	return plan.Place{Root: l.Project, Name: l.Plan}
}

// Parse reads a version of the plan.
func (l Layout) Parse(data []byte) (*plan.Plan, error) { return l.Reading.Parse(l.Plan, data) }

// Reserved returns the paths in the project that only the host may change.
func (l Layout) Reserved() []string {
	reserved := []string{Folder}
	for _, name := range []string{l.Plan, l.Progress, l.Log, l.JUnit, l.ProjectPlan} {
		if name != "" && !filepath.IsAbs(name) && !inFolder(name) {
			reserved = append(reserved, name)
		}
	}
	return reserved
}

// IsReserved reports whether a path is a reserved one, or lies in one.
func (l Layout) IsReserved(name string) bool {
	return worktree.Rules{Reserved: l.Reserved()}.IsReserved(name)
}

// BoxName returns where the box finds a file. One from outside the project is
// copied into the box's own .ralph.
func (l Layout) BoxName(name string) string {
	switch {
	case !filepath.IsAbs(name):
		return name
	case name == l.Plan:
		return Folder + "/prd" + cmp.Or(filepath.Ext(name), ".json")
	default:
		return Folder + "/progress.txt"
	}
}

// Locate splits a name into a directory that can be trusted, and a path from
// there in which no link is followed.
func Locate(project folder.Dir, name string) (folder.Dir, string) {
	if filepath.IsAbs(name) {
		return folder.Dir(filepath.Dir(name)), filepath.Base(name)
	}
	return project, name
}

// Read reads a file in or outside the project. Of a folder, which a plan may be, it packs the Markdown files.
func Read(project folder.Dir, name string) (folder.File, error) {
	dir, rest := Locate(project, name)
	file, err := dir.Read(rest)
	if errors.Is(err, folder.ErrNotPlain) && dir.Entries(rest) != nil {
		return readFolder(dir, rest, name)
	}
	file.Name = name
	return file, err
}

// readFolder packs the Markdown files of the folder at a path in dir, under a name.
func readFolder(dir folder.Dir, at, name string) (folder.File, error) {
	var files []folder.File
	size := 0
	for _, entry := range dir.Entries(at) {
		if !plan.IsPartOfFolder(entry) {
			continue
		}
		file, err := dir.Read(path.Join(at, entry))
		if errors.Is(err, fs.ErrNotExist) { // it has just been moved away
			continue
		}
		if err != nil {
			return folder.File{Name: name}, err
		}
		size += len(file.Data)
		if size > folder.MaxFileSize {
			return folder.File{Name: name}, fmt.Errorf("%s %w", name, folder.ErrTooLarge)
		}
		file.Name = entry
		files = append(files, file)
	}
	return folder.Pack(name, files), nil
}

// These limit what .ralph brings into a box besides the plan and the progress file.
const (
	maxExtraFile  = 1 << 20
	maxExtraTotal = 8 << 20
	maxExtraCount = 1000
)

// logExtensions mark the files in .ralph that are not sent to a box, since someone is likely writing them.
var logExtensions = []string{".log", ".jsonl", ".out"}

// Extras reads the files in .ralph other than the plan, the progress file and logs, the least nested first. It names
// as skipped those that cannot be read or are beyond the limits.
func (l Layout) Extras() (files []folder.File, skipped []string) {
	names := l.Project.Names(Folder)
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	excluded := []string{l.BoxName(l.Plan), l.BoxName(l.Progress), l.Log}
	total := 0
	for _, name := range names {
		isLog := slices.Contains(logExtensions, path.Ext(name))
		if slices.Contains(excluded, name) || path.Dir(name) == l.Plan || isLog {
			continue
		}
		if len(files) == maxExtraCount || total >= maxExtraTotal {
			skipped = append(skipped, name)
			continue
		}
		switch file, err := l.Project.Read(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil || len(file.Data) > maxExtraFile:
			skipped = append(skipped, name)
		default:
			files = append(files, file)
			total += len(file.Data)
		}
	}
	return files, skipped
}

func inFolder(name string) bool { return strings.HasPrefix(name, Folder+"/") }
