package userfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
)

// The bounds on what one agent gets.
const (
	maxFileSize  = 1 << 20
	maxTotalSize = 8 << 20
	maxFiles     = 1000
	// maxVisits bounds the search, in files and folders, since a link may lead to a large tree.
	maxVisits = 10_000
)

// Each error in this package ends a sentence about a file, for the list of those that are left out.
var (
	errTooLarge   = errors.New("over 1 MB")
	errFull       = errors.New("over the limit of 1000 files or 8 MB, like all that follows")
	errTooMany    = errors.New("the search has ended here, after 10,000 files and folders")
	errSpecial    = errors.New("not a regular file")
	errCircle     = errors.New("a link that leads in a circle")
	errOutOfSkill = errors.New("a link to a folder outside the skills")
	errHasHome    = errors.New("a link to your home folder or above")
)

// A finder collects one agent's files.
type finder struct {
	Found
	project string     // with no link in it
	secrets secret.Set // no copy may hold one of these

	size, visits int
	hasEnded     bool // at a bound
}

// An entry is a file or a folder that the search has come to.
type entry struct {
	source string // on the host, as the user knows it
	target string // below the agent's home folder in a box
	kind   kind
	// parents are the folders that the search has passed on its way, with no link in them. The first is the table's.
	parents []string
}

func home() string { return filepath.Clean(os.Getenv("HOME")) }

// find collects an agent's files. Skills come last, since they are the likeliest to reach a bound.
func find(agent *agents.Agent, project folder.Dir, secrets secret.Set) Found {
	f := finder{Found: Found{Agent: agent}, secrets: secrets.With(secretVariables()...)}
	f.project, _ = filepath.EvalSymlinks(string(project))
	for _, own := range agent.UserFiles {
		f.addPlaces(own, own.Instructions, instructions)
		f.addPlaces(own, own.Prompts, prompts)
	}
	for _, own := range agent.UserFiles {
		f.addPlaces(own, own.Skills, skills)
	}
	return f.Found
}

// addPlaces collects what is at some of the table's paths.
func (f *finder) addPlaces(own agents.UserFiles, names []string, k kind) {
	dir := cmp.Or(os.Getenv(own.Variable), filepath.Join(home(), own.Folder))
	if !filepath.IsAbs(dir) { // it would name a folder of the project's
		return
	}
	for _, name := range names {
		place := entry{source: filepath.Join(dir, name), target: path.Join(own.Folder, name), kind: k}
		if _, err := os.Lstat(place.source); err != nil {
			continue
		}
		before := len(f.Copies)
		f.visit(place)
		if added := f.Copies[before:]; len(added) > 0 {
			f.places = append(f.places, describePlace(place, added))
		}
	}
}

// describePlace returns a file's path, or a folder's with the names in it, as in "~/.claude/skills (pdf, review)".
func describePlace(place entry, copies []Copy) string {
	var names []string
	for _, c := range copies {
		if below, ok := strings.CutPrefix(c.Name, place.target+"/"); ok {
			name, _, _ := strings.Cut(below, "/")
			names = append(names, name)
		}
	}
	if names == nil {
		return shorten(place.source)
	}
	return fmt.Sprintf("%s (%s)", shorten(place.source), text.List(slices.Compact(names)))
}

// visit collects a file or a folder, or notes why it is left out.
func (f *finder) visit(e entry) {
	if f.hasEnded {
		return
	}
	err := f.add(e)
	if err == nil {
		return
	}
	f.hasEnded = errors.Is(err, errFull) || errors.Is(err, errTooMany)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	f.LeftOut = append(f.LeftOut, fmt.Sprintf("%s (%v)", shorten(e.source), err))
}

func (f *finder) add(e entry) error {
	f.visits++
	if f.visits > maxVisits {
		return errTooMany
	}
	resolved, err := resolve(e.source, f.project)
	if err != nil {
		return err
	}
	if err := checkPlace(resolved); err != nil {
		return err
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
		return err
	case info.IsDir() && e.kind != instructions:
		return f.addFolder(e, resolved)
	case !info.Mode().IsRegular():
		return errSpecial
	case e.kind == skills: // such as a README beside the skills, which no agent reads
		return nil
	case info.Size() > maxFileSize:
		return errTooLarge
	default:
		return f.addFile(e, resolved)
	}
}

func (f *finder) addFolder(e entry, resolved string) error {
	realHome, _ := filepath.EvalSymlinks(home())
	switch {
	case slices.Contains(e.parents, resolved):
		return errCircle
	case isWithin(realHome, resolved):
		return errHasHome
	case e.kind == skillParts && !slices.ContainsFunc(e.parents, func(p string) bool { return isWithin(resolved, p) }):
		return errOutOfSkill
	}
	children, err := os.ReadDir(resolved)
	if err != nil {
		return err
	}
	childKind := e.kind
	if e.kind == skills && slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == "SKILL.md" }) {
		childKind = skillParts
	}
	for _, child := range children {
		if isPassedOver(child.Name()) {
			continue
		}
		f.visit(entry{
			source:  filepath.Join(e.source, child.Name()),
			target:  path.Join(e.target, child.Name()),
			kind:    childKind,
			parents: append(slices.Clone(e.parents), resolved),
		})
	}
	return nil
}

func (f *finder) addFile(e entry, resolved string) error {
	file, err := folder.Dir(filepath.Dir(resolved)).Read(filepath.Base(resolved))
	if err != nil {
		return err
	}
	for _, name := range []string{path.Base(e.target), file.Name} { // these differ for a link
		if err := checkKind(e.kind, name, file.Data); err != nil {
			return err
		}
	}
	if err := checkContent(file, f.secrets); err != nil {
		return err
	}
	f.size += len(file.Data)
	if len(f.Copies) == maxFiles || f.size > maxTotalSize {
		return errFull
	}
	file.Name = e.target
	f.Copies = append(f.Copies, Copy{File: file, Source: shorten(e.source)})
	return nil
}
