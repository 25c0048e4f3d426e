package repo

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// ReadAt returns a file as a checkout of a commit or a tree would have it. Its Data is nil
// if there is no such plain file.
func (r *Repo) ReadAt(ctx context.Context, commit, name string) (folder.File, error) {
	file := folder.File{Name: name}
	entry, err := r.literalPaths().Output(ctx, "ls-tree", commit, "--", name)
	if err != nil || !isRegular(entry) {
		return file, err
	}
	content := bytes.NewBuffer([]byte{}) // An empty file's Data must not be nil.
	err = r.git.Stream(ctx, nil, content, "cat-file", "--filters", commit+":"+name)
	file.Data = content.Bytes()
	file.Executable = strings.HasPrefix(entry, executableMode)
	return file, err
}

// PackAt returns the plain files in a folder of a commit for which keep is true, packed and as git stores them. Its
// Data is nil if there is none.
func (r *Repo) PackAt(ctx context.Context, commit, dir string, keep func(name string) bool) (folder.File, error) {
	entries, err := r.literalPaths().List(ctx, nil, "ls-tree", "-z", commit, "--", dir+"/")
	var files []folder.File
	var ids []string
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t") // mode, type, id
		if isRegular(about) && keep(path.Base(name)) {
			isExecutable := strings.HasPrefix(about, executableMode)
			files = append(files, folder.File{Name: path.Base(name), Executable: isExecutable})
			ids = append(ids, strings.Fields(about)[2])
		}
	}
	if err != nil || files == nil {
		return folder.File{Name: dir}, err
	}
	contents, err := r.readBlobs(ctx, ids)
	if err != nil {
		return folder.File{Name: dir}, err
	}
	for i := range files {
		files[i].Data = contents[i]
	}
	return folder.Pack(dir, files), nil
}

// HasCommit reports whether the repository has a commit at all.
func (r *Repo) HasCommit(ctx context.Context, commit string) bool {
	return git.IsID(commit) && r.git.Run(ctx, "cat-file", "-e", commit+"^{commit}") == nil
}

// HasParent is false for a first commit, and for the oldest one of a shallow clone.
func (r *Repo) HasParent(ctx context.Context, commit string) bool {
	return r.git.Run(ctx, "cat-file", "-e", commit+"^1^{commit}") == nil
}

// MergeBase returns the latest common ancestor of two commits, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) string {
	if a == b {
		return a
	}
	base, _ := r.git.Output(ctx, "merge-base", a, b)
	return base
}

// Entries names what a folder of a commit or a tree holds, or nothing if it is no folder. The top folder is "".
func (r *Repo) Entries(ctx context.Context, tree, dir string) []string {
	names, _ := r.git.List(ctx, nil, "ls-tree", "-z", "--name-only", tree+":"+dir)
	return names
}

// readBlobs returns the content of each blob, with one git process for all.
func (r *Repo) readBlobs(ctx context.Context, ids []string) (contents [][]byte, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	err = r.git.Stream(ctx, strings.NewReader(asLines(ids)), &out, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		header, _ := out.ReadString('\n')
		size, err := strconv.Atoi(strings.TrimSpace(header))
		if err != nil {
			return nil, fmt.Errorf("the repository lacks the object %s", id)
		}
		contents = append(contents, out.Next(size))
		out.Next(len("\n"))
	}
	return contents, nil
}

// ReadBlobAt returns a file of a commit byte for byte, with no filter or conversion of line endings. It follows a
// link within the commit, and the result has the name that the link leads to.
func (r *Repo) ReadBlobAt(ctx context.Context, commit, name string) (folder.File, error) {
	const maxLinks = 4
	at := name
	for links := 0; links <= maxLinks && fs.ValidPath(at); links++ {
		entry, err := r.literalPaths().Output(ctx, "ls-tree", commit, "--", at)
		if err != nil {
			return folder.File{}, err
		}
		fields := strings.Fields(entry) // mode, type, id
		if entry == "" && links == 0 {
			return folder.File{}, fs.ErrNotExist
		}
		if entry == "" || fields[1] != "blob" || at == "." {
			break
		}
		mode, id := fields[0], fields[2]
		var blob bytes.Buffer
		err = r.git.Stream(ctx, nil, &blob, "cat-file", "blob", id)
		if err != nil || mode != linkMode {
			return folder.File{Name: at, Data: blob.Bytes(), Executable: mode == executableMode}, err
		}
		if path.IsAbs(blob.String()) {
			break
		}
		at = path.Join(path.Dir(at), blob.String())
	}
	return folder.File{}, problem.Usage("%s is neither a committed file nor a link to one", name).
		WithFix("name another with --file")
}

// IsFreePath reports whether a file could be added to a commit under a name without replacing anything.
func (r *Repo) IsFreePath(ctx context.Context, commit, name string) bool {
	dir := ""
	for part := range strings.SplitSeq(name, "/") {
		entries := r.Entries(ctx, commit, dir)
		if len(entries) == 0 { // dir is there, and is no folder
			return false
		}
		if !slices.Contains(entries, part) {
			return true
		}
		dir = path.Join(dir, part)
	}
	return false
}

// HasFile reports whether a commit has a file.
func (r *Repo) HasFile(ctx context.Context, commit, name string) bool {
	return r.git.Run(ctx, "cat-file", "-e", commit+":"+name) == nil
}
