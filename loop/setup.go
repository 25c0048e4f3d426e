package loop

import (
	"context"
	"io"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// imageNotes is where the image's build steps left word.
const imageNotes = folder.Dir("/etc/ralph-box")

// setUp takes the loopback address that leads to the host's gateway, and what
// openWorkspace has returned.
func (l *loop) setUp(ctx context.Context, gateway string, earlier *worktree.Snapshot) (err error) {
	if l.env, err = l.environment(); err != nil {
		return err
	}
	l.env = append(l.env, l.toolVariables(l.env)...)
	if l.seedCache(); l.Sealed {
		proxy, err := l.connect(l.env, gateway)
		if err != nil {
			return err
		}
		l.env = append(l.env, proxy...)
	}
	l.env = append(l.env, l.Env...)
	l.judge = &verdict.Judge{Checks: l.Checks, Box: judged{l}, Workspace: l.workspace, Lasting: l.linked, Runner: gaterun.Runner{
		Supervisor: l.supervisor, Dir: l.workspace.Dir, Env: l.env, Sealed: l.Sealed, PrepareHome: l.furnish,
		Timeout: l.Checks.Timeout, Output: l.Checks.Output,
		KeepLog: func(name string, log io.Reader) (string, error) { return link.Log.Upload(l.host, name, log) },
	}}
	if err := l.readyAgents(ctx, "http://"+gateway); err != nil {
		return err
	}
	if err := l.checkOut(earlier); err != nil {
		return err
	}
	if l.Sealed && !l.Job.IsThrowaway() && l.Standing == nil {
		l.reportImage()
	}
	if err := l.layFiles(l.Files); err != nil {
		return err
	}
	return l.lend(l.base)
}

func (l *loop) readyAgents(ctx context.Context, gateway string) (err error) {
	if l.MemoryPath != "" {
		l.memoryURL = gateway + l.MemoryPath
	}
	shared := agent.Runner{
		Supervisor: l.supervisor, Dir: l.Dir, Env: l.env, ModelURL: gateway, MemoryURL: l.memoryURL,
		IdleTimeout: l.IdleTimeout, Pulse: l.pulse, Emit: l.host.Emit,
	}
	if l.Job == link.JobLoop {
		shared.Chore, shared.Interval = func() { l.sendSnapshot(ctx) }, l.SnapshotInterval
	}
	builds := l.Job == link.JobLoop || l.Mend
	if builds && slices.ContainsFunc(l.Agents, func(a link.Agent) bool { return agents.Named(a.Name).UsesHooks }) {
		shared.Hooks, err = l.serveHooks()
	}
	for _, shared.Agent = range l.Agents {
		l.runners = append(l.runners, shared)
	}
	return err
}

func (l *loop) checkBox() error {
	for _, program := range []string{"git", "sh"} {
		if _, err := l.supervisor.LookPath(program); err != nil {
			return problem.Usage("the image has no %s", program).
				WithFix("a box needs git and sh; install them in the image, or name it as image.base and not with --image")
		}
	}
	if unix.Access(l.Dir, unix.W_OK) != nil && os.Chmod(l.Dir, 0o755) != nil { // an earlier agent may have locked it
		return problem.Failure("the box, as user %d, cannot write its workspace", os.Getuid()).
			WithFix("remove the workspace with `ralph-box clean`; if the engine is rootless, run it as the project's owner")
	}
	return nil
}

// environment is what every command starts from. It is fixed before any runs.
func (l *loop) environment() ([]string, error) {
	env := git.WithoutLocators(slices.Clone(l.ownEnv))
	if !l.Sealed {
		more, err := l.unsealedVariables()
		return append(env, more...), err
	}

	home := link.Home
	if os.MkdirAll(home, 0o755) != nil { // the image's /var/tmp is not open to all
		home = "/tmp/home"
	}
	if os.MkdirAll(home, 0o755) != nil || unix.Access("/tmp", unix.W_OK) != nil {
		return nil, problem.Usage("the image has no /tmp that user %d may write", os.Getuid()).
			WithFix("add `RUN mkdir -p -m 1777 /tmp /var/tmp` to it")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	name := link.UserName
	if account, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
		name = account.Username
	}
	env = append(env, "HOME="+home, "USER="+name, "LOGNAME="+name, "PATH="+proc.Getenv(l.ownEnv, "PATH")+":"+filepath.Dir(self))
	env = append(env, zoneVariables(l.Zone)...)
	if owner, err := folder.Dir(l.Dir).Owner(); err == nil && owner.UID != os.Getuid() {
		// A pod's volume belongs to root.
		env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0="+l.Dir)
	}
	return env, nil
}

// zoneVariables give the box the host's time zone, even if the image has no zone files.
func zoneVariables(zone link.Zone) []string {
	if zone.Name == "" {
		return nil
	}
	variables := []string{"TZ=" + zone.Name}
	if _, err := os.Stat(path.Join("/usr/share/zoneinfo", zone.Name)); err == nil || zone.Data == nil {
		return variables
	}
	const dir = "/var/tmp/zoneinfo"
	if folder.Dir(path.Dir(dir)).Write(folder.File{Name: path.Join(path.Base(dir), zone.Name), Data: zone.Data}) != nil {
		return variables
	}
	return append(variables, "TZDIR="+dir, "ZONEINFO="+dir) // for the C library, and for Go
}

func (l *loop) reportImage() {
	lines := func(name string) []string {
		file, _ := imageNotes.Read(name)
		return strings.FieldsFunc(string(file.Data), func(r rune) bool { return r == '\n' })
	}
	if installed := lines("installed"); len(installed) > 0 {
		l.noticef(event.Info, "The box has %s", strings.Join(installed, ", "))
	}
	for _, warning := range lines("warnings") {
		l.noticef(event.Warning, "%s", warning)
	}
}
