package run

import (
	"bufio"
	"cmp"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/mounts"
)

// extras are the files that a box gets from the checkout and not from git. They are copied
// once, so that nothing which the user does later reaches a box.
type extras struct {
	pinned, shown archive
	shownNames    []string // the ignored files that show_files names
}

// An archive is a tar file without a name. The zero value is an empty one.
type archive struct{ file *os.File }

func (r *run) newArchive(write func(io.Writer) error) (archive, error) {
	file, err := r.State.Spool()
	if err != nil {
		return archive{}, err
	}
	buffered := bufio.NewWriter(file)
	return archive{file}, cmp.Or(write(buffered), buffered.Flush())
}

func (a archive) send(out io.Writer) error {
	if a.file == nil {
		return nil
	}
	_, err := io.Copy(out, io.NewSectionReader(a.file, 0, math.MaxInt64))
	return err
}

func (e extras) close() {
	e.pinned.file.Close()
	e.shown.file.Close()
}

// copyExtras is for a box that starts from r.tree().
func (r *run) copyExtras() error {
	shown, err := r.findShown()
	if err != nil {
		return err
	}
	if len(shown) > 0 {
		if r.extras.shown, err = r.newArchive(func(out io.Writer) error { return r.Repo.ArchiveFiles(out, shown) }); err != nil {
			return err
		}
	}
	rules := r.survey.Rules
	if len(rules.Pinned()) == 0 {
		return nil
	}
	var differs []string
	if r.given.Tree == "" { // a working tree cannot differ from itself
		if differs, err = r.Repo.Changed(r.stopping, r.checkout.Commit, r.head.Commit); err != nil {
			return err
		}
		differs = append(differs, r.survey.Dirty...)
		if err := r.checkSubmodules(); err != nil {
			return err
		}
	}
	moved := slices.DeleteFunc(slices.Clone(rules.Submodules), func(name string) bool { return !slices.Contains(differs, name) })
	if len(moved) > 0 {
		return problem.Usage("a box takes submodules from your checkout, where these are at another commit: %s", text.List(moved)).
			WithFix("run `git submodule update`, after merging any branch that the run continues")
	}
	r.extras.pinned, err = r.newArchive(func(out io.Writer) error {
		return r.Repo.ArchivePinned(r.stopping, out, r.tree(), rules, differs)
	})
	return err
}

// checkSubmodules is for work that is to be committed, since a box gets their files as they are.
func (r *run) checkSubmodules() error {
	dirty := r.Repo.DirtySubmodules(r.lasting, r.survey.Rules.Submodules)
	if len(dirty) == 0 {
		return nil
	}
	return problem.Usage("the submodule %s has uncommitted changes, which the gates would see and a commit would lack", text.List(dirty)).
		WithFix("commit them there, or set them aside with `git submodule foreach git stash -u`; then run this again")
}

// findShown returns all the ignored files that a box gets: those that show_files names, and
// with `install: off` the user's dependencies. It also learns the secrets to mask.
func (r *run) findShown() (all []string, err error) {
	var named []string
	for _, entry := range r.survey.Ignored {
		top, isFolder := strings.CutSuffix(entry, "/")
		inside := []string{top}
		switch {
		case r.survey.Rules.IsReserved(top):
			continue
		case isFolder && r.Config.Install == gate.Off && isDependencyFolder(top):
			all = append(all, r.Repo.Dir.Names(top)...)
			r.survey.Ignore(entry)
			continue
		case isFolder && !slices.ContainsFunc(r.Config.ShowFiles, func(pattern string) bool { return mayMatchIn(pattern, top) }):
			continue
		case isFolder:
			inside = r.Repo.Dir.Names(top)
		}
		if inside = slices.DeleteFunc(inside, func(name string) bool { return !r.isShown(name) }); len(inside) > 0 {
			named = append(named, inside...)
			r.survey.Ignore(entry) // which only an uncommitted rule may do
		}
	}
	for _, target := range r.Repo.LinkTargets(named) {
		if r.survey.IsIgnored(target) && !slices.Contains(named, target) {
			named = append(named, target)
		}
	}
	r.extras.shownNames = named
	all = slices.DeleteFunc(append(all, named...), func(name string) bool {
		_, isTracked := slices.BinarySearch(r.survey.Tracked, name)
		return isTracked || strings.Contains("/"+name+"/", "/.git/") // a nested clone's config may hold a token
	})
	return all, r.learnSecrets(named)
}

func (r *run) isShown(name string) bool {
	return slices.ContainsFunc(r.Config.ShowFiles, func(pattern string) bool { return gate.Matches(pattern, name) })
}

// mayMatchIn spares a look into a large folder of which a pattern can name nothing.
func mayMatchIn(pattern, dir string) bool {
	fixed, _ := doublestar.SplitPattern(path.Clean(pattern) + "/*")
	return fixed == "." || strings.HasPrefix(dir+"/", fixed+"/") || strings.HasPrefix(fixed+"/", dir+"/")
}

func isDependencyFolder(name string) bool {
	return slices.Contains([]string{"node_modules", ".venv", "venv", "vendor", "target"}, path.Base(name))
}

// learnSecrets takes the values to mask and to keep out of commits from env, from the files
// that show_files names one by one, and from ignored files such as .env.
func (r *run) learnSecrets(shown []string) error {
	var values []string
	for _, name := range slices.Concat(shown, r.survey.Ignored) {
		if strings.HasSuffix(name, "/") || !slices.Contains(r.Config.ShowFiles, name) && !secret.IsFile(r.Repo.Dir, name) {
			continue
		}
		for _, each := range append(r.Repo.LinkTargets([]string{name}), name) {
			file, _ := r.Repo.Dir.Read(each)
			values = append(values, secret.In(file.Data)...)
		}
	}
	for _, entry := range r.Config.Env {
		if name, value, _ := strings.Cut(entry, "="); secret.IsValue(name, value) {
			values = append(values, value)
		}
	}
	// What is committed is no secret, and would be masked wherever it is used.
	values, err := r.Repo.Lacking(r.stopping, r.head.Commit, values)
	r.secrets = r.secrets.With(values...)
	return err
}

// hidden names the ignored files and folders of which a box gets nothing.
func (r *run) hidden() []string {
	return slices.DeleteFunc(slices.Clone(r.survey.Ignored), func(entry string) bool {
		isAmong := func(name string) bool {
			return name == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry)
		}
		return r.survey.Rules.IsReserved(entry) || isDependencyFolder(entry) || slices.ContainsFunc(r.extras.shownNames, isAmong)
	})
}

// keepIgnored follows a box's change of the ignore rules. The user's ignored files would
// otherwise enter the next box, and the next `git add -A`.
func (r *run) keepIgnored(from, to string) error {
	exposed, err := r.Repo.Exposed(r.lasting, from, to, r.survey.Ignored)
	exposed = slices.DeleteFunc(exposed, func(name string) bool { return r.files.IsReserved(strings.TrimSuffix(name, "/")) })
	for _, name := range exposed {
		err = cmp.Or(err, r.Repo.Exclude(name))
	}
	if len(exposed) > 0 {
		r.noticef(event.Warning, "The work takes files of yours out of .gitignore, so .git/info/exclude now has them: %s", text.Line(text.List(exposed), 1000))
	}
	return err
}

var pathInOutput = lazy.Regexp(`[\pL\pN._@+/-]+`)

// missedFiles returns the user's ignored files that failed gates speak of, and that their box lacked.
func (r *run) missedFiles(failed event.Results) (names []string) {
	var words []string
	for _, result := range failed {
		words = append(words, pathInOutput().FindAllString(result.Cause+"\n"+result.Output+"\n"+result.Command, -1)...)
	}
	for _, word := range words {
		// It may be a full path in the box, or start in a gate's own folder.
		word = path.Clean(strings.TrimRight(word, "."))
		candidates := []string{word}
		for _, root := range []string{mounts.Workspace, checkoutName} {
			if _, inside, found := strings.Cut(word, root+"/"); found {
				candidates = append(candidates, inside)
			}
		}
		for _, entry := range r.survey.Ignored {
			if strings.HasSuffix(entry, "/"+word) {
				candidates = append(candidates, entry)
			}
		}
		for _, name := range candidates {
			if !slices.Contains(names, name) && r.isMissed(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (r *run) isMissed(name string) bool {
	if !filepath.IsLocal(name) || !r.survey.IsIgnored(name) || r.survey.Rules.IsReserved(name) || r.isShown(name) {
		return false
	}
	info, err := os.Lstat(r.Repo.Dir.Path(name))
	if isPlainWord := !strings.ContainsAny(name, "./"); err != nil || info.IsDir() && isPlainWord {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), isDependencyFolder)
}
