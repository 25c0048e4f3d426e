package run

import (
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/mounts"
)

// checkoutName is the folder that stands in for a box's /workspace.
const checkoutName = "checkout"

// unsealedBox works below dir, and shares the user's own caches.
func (r *run) unsealedBox(dir folder.Dir) (launch, error) {
	env := append(forge.Scrub(credential.Scrub(os.Environ())), "RALPH_NOTIFY_URL=", "SANITY_TOKEN=", "LINEAR_API_KEY=")
	startUnsealed := func() (box, error) { return r.StartProcess(env) }
	l := launch{start: startUnsealed, dir: dir.Path(checkoutName), View: mounts.View{Kept: dir.Path("kept"), Cache: os.Getenv("HOME")}}
	return l, state.Make(folder.Dir(l.dir))
}
