package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

// Apply makes the changes between two trees in the working tree, and merges them with what
// the user has done there since the first. Where both have changed the same lines, the
// user's file stays and is named. So do the paths for which skip is true, unnamed. The
// index is left alone.
func (r *Repo) Apply(ctx context.Context, from, to string, skip func(name string) bool) (conflicts []string, err error) {
	all, err := r.diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(slices.Clone(all), func(c change) bool { return skip(c.name) || c.isGitlink() })
	if len(changes) == 0 {
		return nil, nil
	}
	now, edits, err := r.editsSince(ctx, from, changes)
	if err != nil {
		return nil, err
	}
	var names []string
	removed := map[string]string{}
	for _, c := range changes {
		names = append(names, c.name)
		if _, isEdited := edits[c.name]; isAbsent(c.mode) && !isEdited {
			removed[c.name] = "D"
		}
	}
	defer r.Dir.Adopt(names)
	filtered, err := r.filteredInEither(ctx, from, to, names)
	if err != nil {
		return nil, err
	}
	var merged, raw []change
	for _, c := range changes {
		edit, isEdited := edits[c.name]
		isFiltered := slices.Contains(filtered, c.name)
		fits := true
		switch {
		case isEdited && edit.id == c.id && edit.mode == c.mode:
			continue
		case isEdited && isFiltered:
			fits = false
		case isEdited:
			c, fits = r.mergeFile(ctx, c, edit)
		case isAbsent(c.oldMode):
			fits = r.hasRoomFor(c.name, removed)
		}
		switch {
		case !fits:
			conflicts = append(conflicts, c.name)
		case isFiltered && isPlain(c.mode):
			raw = append(raw, c)
		default:
			merged = append(merged, c)
		}
	}
	wanted, err := r.patchTree(ctx, now, merged)
	if err != nil {
		return nil, err
	}
	// git apply checks every file before it writes one, and overwrites none that it does not expect.
	if err := r.apply(ctx, r.git, now, wanted); err != nil {
		return nil, err
	}
	return conflicts, r.writeRaw(ctx, raw)
}

// editsSince returns a tree that has the paths which the changes alter as they are on disk,
// and by name those in which it differs from the given one.
func (r *Repo) editsSince(ctx context.Context, tree string, changes []change) (now string, edits map[string]change, err error) {
	var names []string
	for _, c := range changes {
		if !isAbsent(c.oldMode) {
			names = append(names, c.name)
		}
	}
	err = r.withIndex(ctx, tree, func(scratch git.Runner) error {
		if err := r.addFiles(ctx, scratch, names); err != nil {
			return err
		}
		now, err = scratch.Output(ctx, "write-tree")
		return err
	})
	if err != nil {
		return "", nil, err
	}
	found, err := r.diff(ctx, tree, now)
	edits = map[string]change{}
	for _, c := range found {
		edits[c.name] = c
	}
	return now, edits, err
}

func isPlain(mode string) bool { return strings.HasPrefix(mode, "100") }

// mergeFile returns one change that has both, if they touch different lines.
func (r *Repo) mergeFile(ctx context.Context, ours, users change) (_ change, ok bool) {
	if !isPlain(ours.oldMode) || !isPlain(ours.mode) || !isPlain(users.mode) {
		return ours, false
	}
	versions, err := r.readBlobs(ctx, []string{users.id, ours.oldID, ours.id})
	if err != nil {
		return ours, false
	}
	temp, err := os.MkdirTemp("", "ralph-box-merge-")
	if err != nil {
		return ours, false
	}
	defer os.RemoveAll(temp)
	var files []string
	for i, content := range versions {
		files = append(files, filepath.Join(temp, strconv.Itoa(i)))
		err = errors.Join(err, os.WriteFile(files[i], content, 0o600))
	}
	if err != nil || r.git.Run(ctx, append([]string{"merge-file", "--quiet"}, files...)...) != nil {
		return ours, false
	}
	if ours.mode == ours.oldMode {
		ours.mode = users.mode
	}
	ours.id, err = r.git.Output(ctx, "hash-object", "-w", "--no-filters", files[0])
	return ours, err == nil
}

// writeRaw is for files that a filter stores. A box has no filters, so its blob is the content.
func (r *Repo) writeRaw(ctx context.Context, changes []change) error {
	for _, c := range changes {
		content, err := r.readBlobs(ctx, []string{c.id})
		if err != nil {
			return err
		}
		if err := r.Dir.Write(folder.File{Name: c.name, Data: content[0], Executable: c.mode == "100755"}); err != nil {
			return err
		}
	}
	return nil
}
