package host

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/backup"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/gate"
	"github.com/ralph-box/ralph-box/internal/secret"
	"github.com/ralph-box/ralph-box/internal/text"
)

// ignored sorts the project's ignored files by what a box gets of them.
type ignored struct {
	hidden []string // secret files, which it sees as empty
	shown  []string // those that show_files names, which a clean box gets too
	all    []string // but for those that a volume covers
}

// sortIgnored also learns the secrets in them.
func (r *run) sortIgnored() error {
	covered := r.policy().Dependencies
	var all []string
	for _, entry := range r.survey.Ignored {
		top, isFolder := strings.CutSuffix(entry, "/")
		switch {
		case r.survey.Rules.IsReserved(top), r.files.Sealed && slices.Contains(covered, top):
		case isFolder:
			all = append(all, r.Repo.Dir.Names(top)...)
		default:
			all = append(all, top)
		}
	}
	secrets, shown := map[string]bool{}, map[string]bool{}
	for _, name := range all {
		if slices.ContainsFunc(r.Config.ShowFiles, func(pattern string) bool { return gate.Matches(pattern, name) }) {
			shown[name], shown[r.resolve(name)] = true, true
		}
		if !isInstalled(name) && secret.IsFile(r.Repo.Dir, name) {
			secrets[r.resolve(name)] = true
		}
	}

	r.ignored = ignored{all: all}
	var values []string
	for _, name := range all {
		if secrets[name] {
			file, _ := r.Repo.Dir.Read(name)
			values = append(values, secret.In(file.Data)...)
		}
		if shown[name] {
			r.ignored.shown = append(r.ignored.shown, name)
		} else if secrets[name] && r.files.Sealed {
			r.ignored.hidden = append(r.ignored.hidden, name)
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

// resolve returns the name that a link in the project leads to. It reads nothing there.
func (r *run) resolve(name string) string {
	target, _ := filepath.EvalSymlinks(r.Repo.Dir.Path(name))
	name, _ = filepath.Rel(string(r.Repo.Dir), target)
	return name
}

// isInstalled reports a file that came with a dependency, as test keys do.
func isInstalled(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(part string) bool {
		return part == "node_modules" || part == "site-packages"
	})
}

func (r *run) backup() backup.Backup {
	return backup.Backup{Project: r.Repo.Dir, Mirror: folder.Dir(r.State.Path("ignored")), Limit: backup.Limit}
}

func (r *run) backUpIgnored() error {
	leftOut, err := r.backup().Refresh(r.ignored.all)
	if len(leftOut) > 0 {
		slices.Reverse(leftOut) // the largest first
		r.noticef(event.Warning, "These ignored files have no backup, being unreadable or beyond its 200 MB: %s", text.List(leftOut))
	}
	return err
}

// reportDeleted is for when no box runs.
func (r *run) reportDeleted() {
	rescued := folder.Dir(r.State.Path("deleted/" + r.id))
	deleted, err := r.backup().Rescue(rescued)
	if err != nil {
		r.noticef(event.Warning, "Some deleted files are still in %s: %v", r.backup().Mirror, err)
	}
	if changed := r.backup().Changed(); len(changed) > 0 {
		r.noticef(event.Info, "Ignored files that changed: %s; their earlier versions are in %s until a run or gates next starts",
			text.Line(text.List(changed), 400), r.backup().Mirror)
	}
	if len(deleted) > 0 {
		r.emit(event.IgnoredDeleted{
			Count: len(deleted), Files: deleted[:min(len(deleted), maxReported)],
			Restore: "cp -R " + gate.Quote(string(rescued)+"/.") + " " + gate.Quote(string(r.Repo.Dir)),
		})
	}
}

// refuseSecrets returns why a tree may not be committed, or "".
func (r *run) refuseSecrets(tree string) (string, error) {
	names, err := r.Repo.Holding(r.lasting, r.head.Commit, tree, r.secrets)
	if len(names) == 0 {
		return "", err
	}
	return "the value of a secret is in " + text.Line(text.List(names), 500) + ", as it is in the environment or an ignored secret file; remove it, and read it from there", err
}
