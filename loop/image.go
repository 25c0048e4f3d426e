package loop

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// imageNotes is the folder in which the image's build steps list what they installed, and warnings.
const imageNotes = folder.Dir("/etc/ralph-box")

// checkImage returns an error if the loop lacks a program that it needs, or cannot write dir.
func checkImage(supervisor *proc.Supervisor, dir string) error {
	for _, program := range []string{"git", "sh"} {
		if _, err := supervisor.LookPath(program); err != nil {
			return problem.Usage("the image has no %s", program).
				WithFix("a box needs git and sh; install them in the image, " +
					"or name it as image.base and not with --image")
		}
	}
	if unix.Access(dir, unix.W_OK) == nil {
		return nil
	}
	if err := os.Chmod(dir, 0o755); err != nil { // an earlier agent may have made it read-only
		return problem.Failure("the box, as user %d, cannot write its workspace", os.Getuid()).
			WithFix("remove the workspace with `ralph-box clean`; " +
				"if the engine is rootless, run it as the project's owner")
	}
	return nil
}

// reportImage tells the user what the image's build steps have noted.
func reportImage(host *link.Client) {
	if installed := imageNote("installed"); len(installed) > 0 {
		noticef(host, event.Info, "The box has %s", strings.Join(installed, ", "))
	}
	for _, warning := range imageNote("warnings") {
		noticef(host, event.Warning, "%s", warning)
	}
}

// imageNote returns the lines of a file in imageNotes, which may not exist.
func imageNote(name string) []string {
	file, _ := imageNotes.Read(name)
	return strings.FieldsFunc(string(file.Data), func(r rune) bool { return r == '\n' })
}
