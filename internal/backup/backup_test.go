package backup

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/folder"
	. "github.com/ralph-box/ralph-box/internal/testkit"
)

func TestRefreshAndRescue(t *testing.T) {
	root := t.TempDir()
	Files{"big": "0123456789", "same": "a", "data/changes": "b", "dropped": "c"}.Write(t, root+"/project")
	b := Backup{Project: folder.Dir(root + "/project"), Mirror: folder.Dir(root + "/mirror"), Limit: 10}
	leftOut, err := b.Refresh([]string{"big", "same", "data/changes", "dropped", "absent"})
	Must(t, err)
	Equal(t, "left out", strings.Join(leftOut, " "), "big")

	Sh(t, root, "ln mirror/same witness; printf new > project/data/changes")
	Equal(t, "changed", strings.Join(b.Changed(), " "), "data/changes")
	_, err = b.Refresh([]string{"same", "data/changes"})
	Must(t, err)
	Sh(t, root, "test mirror/same -ef witness; rm -r project/data project/dropped")

	deleted, err := b.Rescue(folder.Dir(root + "/deleted"))
	Must(t, err)
	Equal(t, "deleted", strings.Join(deleted, " ")+": "+Sh(t, root, "cat deleted/data/changes"), "data/changes: new")
}
