package repo

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestApplyKeepsWhatTheUserDidMeanwhile(t *testing.T) {
	const show = `find . -path ./.git -prune -o -type f -print | sort |
		while read -r f; do echo "${f#./}:" $(cat "$f"); done | xargs`
	for name, c := range map[string]struct{ box, user, files, conflicts string }{
		"undisturbed": {"sed -i s/1/box/ list; echo box > new", "true", "list: box 2 3 4 5 new: box", ""},
		"other lines": {"sed -i s/1/box/ list", "sed -i s/5/user/ list", "list: box 2 3 4 user", ""},
		"the same line": {
			"sed -i s/1/box/ list; echo box > new", "sed -i s/1/user/ list", "list: user 2 3 4 5 new: box", "list",
		},
		"the same edit":      {"sed -i s/1/both/ list", "sed -i s/1/both/ list", "list: both 2 3 4 5", ""},
		"removed and edited": {"rm list", "echo user > list", "list: user", "list"},
		"edited and removed": {"echo box > list", "rm list", "", "list"},
		"both add":           {"echo box > new", "echo user > new", "list: 1 2 3 4 5 new: user", "new"},
		"a file in the way": {
			"mkdir new; echo box > new/file", "echo user > new", "list: 1 2 3 4 5 new: user", "new/file",
		},
		"file to folder": {"rm list; mkdir list; echo box > list/a", "true", "list/a: box", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := NewRepo(t, Files{"list": "1\n2\n3\n4\n5\n"})
			result := Sh(t, dir, c.box+"; git add -A; git write-tree; git reset -q --hard; "+c.user)
			r, err := Open(t.Context(), dir)
			Must(t, err)
			conflicts, err := r.Apply(t.Context(), "HEAD", result, func(string) bool { return false })
			Must(t, err)
			Equal(t, "files", Sh(t, dir, show), c.files)
			Equal(t, "conflicts", strings.Join(conflicts, " "), c.conflicts)
			Equal(t, "staged", Sh(t, dir, "git diff --cached"), "")
		})
	}
}

func TestSnapshotSeesAnEditInTheSecondOfTheLastAdd(t *testing.T) {
	dir := NewRepo(t, Files{"file": "old\n"})
	Sh(t, dir, `git config core.trustctime false; touch -t 202001010000 file; git update-index --refresh
		echo new > file; touch -t 202001010000 file .git/index`)
	r, err := Open(t.Context(), dir)
	Must(t, err)
	head := Sh(t, dir, "git rev-parse HEAD")
	survey, err := r.Survey(t.Context(), head, nil)
	Must(t, err)
	snapshot, err := r.Snapshot(t.Context(), head, &survey)
	Must(t, err)
	Equal(t, "the file", Sh(t, dir, "git show "+snapshot.Tree+":file"), "new")
}
