package repo

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// ReadAt returns a file as a checkout of commit would have it. Its Data is nil if
// the commit has no such plain file.
func (r *Repo) ReadAt(ctx context.Context, commit, name string) (folder.File, error) {
	file := folder.File{Name: name}
	entry, err := r.git.WithEnv("GIT_LITERAL_PATHSPECS=1").Output(ctx, "ls-tree", commit, "--", name)
	if err != nil || !strings.HasPrefix(entry, "100") {
		return file, err
	}
	content := bytes.NewBuffer([]byte{})
	err = r.git.Stream(ctx, nil, content, "cat-file", "--filters", commit+":"+name)
	file.Data, file.Executable = content.Bytes(), strings.HasPrefix(entry, "100755")
	return file, err
}

// MergeBase returns the commit from which two others have parted, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) string {
	base, _ := r.git.Output(ctx, "merge-base", a, b)
	return base
}

// SurveyCommit is Survey for a box that checks commit out for itself: what is
// tracked and the ignore files are that commit's.
func (r *Repo) SurveyCommit(ctx context.Context, commit string, reserved []string) (Survey, error) {
	s, err := r.Survey(ctx, Head{Commit: commit}, reserved)
	if err != nil {
		return s, err
	}
	if s.Tracked, err = r.git.List(ctx, nil, "ls-tree", "-r", "-z", "--name-only", commit); err != nil {
		return s, err
	}
	s.Rules.IgnoreFiles = nil
	for _, name := range s.Tracked {
		if path.Base(name) != ".gitignore" {
			continue
		}
		file, err := r.ReadAt(ctx, commit, name)
		if err != nil {
			return s, err
		}
		s.Rules.IgnoreFiles = append(s.Rules.IgnoreFiles, file)
	}
	return s, nil
}
