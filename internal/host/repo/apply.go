package repo

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

// Apply makes the changes between two trees in the working tree, and merges them with what the user has done there
// since the first tree. Where both have changed the same lines, the user's file stays and is returned as a conflict.
// The paths for which skip is true stay too, and are no conflict. The index is left alone.
func (r *Repo) Apply(
	ctx context.Context, from, to string, skip func(name string) bool,
) (conflicts []string, err error) {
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
	names := namesOf(changes)
	removed := map[string]bool{}
	for _, c := range changes {
		if _, isEdited := edits[c.name]; isAbsent(c.mode) && !isEdited {
			removed[c.name] = true
		}
	}
	defer r.Dir.ChownToOwner(names)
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
		case isFiltered && isRegular(c.mode):
			raw = append(raw, c)
		default:
			merged = append(merged, c)
		}
	}
	wanted, err := r.patchTree(ctx, now, merged)
	if err != nil {
		return nil, err
	}
	if err := r.applyDiff(ctx, r.git, now, wanted); err != nil {
		return nil, err
	}
	return conflicts, r.writeRaw(ctx, raw)
}

// editsSince finds what the user has done since tree to the files that the changes alter. It returns a tree that has
// those files as they are on disk, and the edits by file name.
func (r *Repo) editsSince(ctx context.Context, tree string, changes []change) (string, map[string]change, error) {
	var names []string
	for _, c := range changes {
		if !isAbsent(c.oldMode) {
			names = append(names, c.name)
		}
	}
	now, err := r.treeWithFiles(ctx, tree, names)
	if err != nil {
		return "", nil, err
	}
	found, err := r.diff(ctx, tree, now)
	edits := map[string]change{}
	for _, c := range found {
		edits[c.name] = c
	}
	return now, edits, err
}

// mergeFile merges our change of a file with the user's. It fails unless they touch different lines.
func (r *Repo) mergeFile(ctx context.Context, ours, users change) (_ change, ok bool) {
	if !isRegular(ours.oldMode) || !isRegular(ours.mode) || !isRegular(users.mode) {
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
		file := filepath.Join(temp, strconv.Itoa(i))
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return ours, false
		}
		files = append(files, file)
	}
	// The result replaces the first file.
	if err := r.git.Run(ctx, append([]string{"merge-file", "--quiet"}, files...)...); err != nil {
		return ours, false
	}
	if ours.mode == ours.oldMode {
		ours.mode = users.mode
	}
	ours.id, err = r.git.Output(ctx, "hash-object", "-w", "--no-filters", files[0])
	return ours, err == nil
}

// writeRaw writes the blobs of files that have a git filter as they are. A box has no filters, so the blob that it
// made is the file's content.
func (r *Repo) writeRaw(ctx context.Context, changes []change) error {
	for _, c := range changes {
		content, err := r.readBlobs(ctx, []string{c.id})
		if err != nil {
			return err
		}
		file := folder.File{Name: c.name, Data: content[0], Executable: c.mode == executableMode}
		if err := r.Dir.Write(file); err != nil {
			return err
		}
	}
	return nil
}

// applyDiff applies the difference between two trees with `git apply`, which checks every file before it writes one,
// and overwrites none that it does not expect.
func (r *Repo) applyDiff(ctx context.Context, g git.Runner, from, to string, options ...string) error {
	var patch bytes.Buffer
	if err := r.writePatch(ctx, &patch, "--binary", from, to); err != nil || patch.Len() == 0 {
		return err
	}
	return g.Stream(ctx, &patch, nil, append([]string{"apply", "--whitespace=nowarn"}, options...)...)
}

// hasRoomFor reports whether a new file can be written once the removed files are gone. It cannot if a file stays at
// its path, below it, or in the place of a folder above it.
func (r *Repo) hasRoomFor(name string, removed map[string]bool) bool {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if info, err := os.Lstat(r.Dir.Path(above)); err == nil && !info.IsDir() {
			return removed[above]
		}
	}
	free := true
	_ = filepath.WalkDir(r.Dir.Path(name), func(found string, entry os.DirEntry, _ error) error {
		inside, _ := filepath.Rel(string(r.Dir), found)
		if entry != nil && !entry.IsDir() && !removed[inside] {
			free = false
		}
		return nil
	})
	return free
}
