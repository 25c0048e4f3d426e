package repo

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Logged is a commit as the log tells of it.
type Logged struct {
	Commit, Message string
	Time            time.Time
}

// Recent returns the latest n commits that tip reaches, merges aside.
func (r *Repo) Recent(ctx context.Context, tip string, n int) (all []Logged, err error) {
	records, err := r.git.List(ctx, nil, "log", "-z", "-n", strconv.Itoa(n), "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%H %ct %B", tip, "--")
	for _, record := range records {
		if fields := strings.SplitN(record, " ", 3); len(fields) == 3 {
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			all = append(all, Logged{Commit: fields[0], Message: fields[2], Time: time.Unix(seconds, 0)})
		}
	}
	return all, err
}

// Committed returns a file of a commit, byte for byte. It follows a link within
// the commit, and the result has the name that the link leads to.
func (r *Repo) Committed(ctx context.Context, commit, name string) (folder.File, error) {
	const maxLinks = 4
	at := name
	for links := 0; links <= maxLinks && fs.ValidPath(at); links++ {
		entry, err := r.git.WithEnv("GIT_LITERAL_PATHSPECS=1").Output(ctx, "ls-tree", commit, "--", at)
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
		var blob bytes.Buffer
		if err := r.git.Stream(ctx, nil, &blob, "cat-file", "blob", fields[2]); err != nil || fields[0] != "120000" {
			return folder.File{Name: at, Data: blob.Bytes(), Executable: fields[0] == "100755"}, err
		}
		if path.IsAbs(blob.String()) {
			break
		}
		at = path.Join(path.Dir(at), blob.String())
	}
	return folder.File{}, problem.Usage("%s is neither a committed file nor a link to one", name).WithFix("name another with --file")
}

// IsFiltered reports whether a file's blob is not its content, as with LFS or git-crypt.
func (r *Repo) IsFiltered(ctx context.Context, commit, name string) (bool, error) {
	found, err := r.filtered(ctx, commit, []string{name})
	return found != nil, err
}

// Propose commits one file, byte for byte, on a new branch from parent. If name
// is taken, a number is added. HEAD, the index and the working tree stay.
func (r *Repo) Propose(ctx context.Context, name, parent string, file folder.File, message string) (branch, commit string, err error) {
	// Stored here, since Overlay would convert its line endings.
	id, err := r.git.Feed(ctx, string(file.Data), "hash-object", "-w", "--stdin", "--no-filters")
	if err != nil {
		return "", "", err
	}
	r.blobs[file.Name] = storedBlob{data: file.Data, id: id}
	tree, err := r.Overlay(ctx, parent, []folder.File{file}, nil)
	if err != nil {
		return "", "", err
	}
	if commit, err = r.Commit(ctx, tree, parent, message); err != nil {
		return "", "", err
	}
	ref := r.unused(ctx, branches+name)
	return strings.TrimPrefix(ref, branches), commit, r.git.Run(ctx, "update-ref", "-m", "ralph-box: propose", ref, commit, "")
}
