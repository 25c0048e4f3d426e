package loop

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/agents"
	"github.com/ralph-box/ralph-box/loop/internal/gates"
	"github.com/ralph-box/ralph-box/loop/internal/judge"
)

// imageNotes is where the image's build steps left word.
const imageNotes = folder.Dir("/etc/ralph-box")

// setUp takes the loopback address that leads to the host's gateway.
func (l *loop) setUp(gateway string) (err error) {
	if err := l.checkBox(); err != nil {
		return err
	}
	if l.env, err = l.environment(); err != nil {
		return err
	}
	l.env = append(l.env, l.toolVariables(l.env)...)
	l.noteVolumes()
	if l.seedCache(); l.Sealed {
		proxy, err := l.connect(l.env, gateway)
		if err != nil {
			return err
		}
		l.env = append(l.env, proxy...)
	}
	l.env = append(l.env, l.Env...)
	l.workspace = worktree.Workspace{Dir: folder.Dir(l.Dir), History: l.History, Rules: l.Rules}
	l.judge = &judge.Judge{Checks: l.Checks, Box: judged{l}, Workspace: l.workspace, Lasting: l.linked, Runner: gates.Runner{
		Supervisor: l.supervisor, Dir: l.workspace.Dir, Env: l.env, Sealed: l.Sealed, Furnish: l.furnish,
		Timeout: l.Checks.Timeout, Output: l.Checks.Output,
		KeepLog: func(name string, log io.Reader) (string, error) { return link.Log.Upload(l.host, name, log) },
	}}
	if err := l.readyAgents("http://" + gateway); err != nil {
		return err
	}
	if l.Job.IsCopy() || l.Copy {
		if err := l.checkOut(); err != nil {
			return err
		}
	}
	if l.Sealed && !l.Job.IsCopy() && l.Standing == nil {
		l.reportImage()
	}
	if err := l.moveTo(l.Base); err != nil {
		return err
	}
	if err := l.layFiles(l.Files); err != nil {
		return err
	}
	return l.lend(l.base)
}

func (l *loop) readyAgents(gateway string) (err error) {
	if l.MemoryPath != "" {
		l.memoryURL = gateway + l.MemoryPath
	}
	shared := agents.Runner{
		Supervisor: l.supervisor, Dir: l.Dir, Env: l.env, ModelURL: gateway, MemoryURL: l.memoryURL,
		IdleTimeout: l.IdleTimeout, Pulse: l.pulse, Emit: l.host.Emit,
	}
	if l.Copy {
		shared.Chore, shared.Interval = l.sendSnapshot, l.SnapshotInterval
	}
	builds := l.Job == link.JobLoop || l.Mend
	if builds && slices.ContainsFunc(l.Agents, func(a link.Agent) bool { return a.Name == link.AgentClaude }) {
		shared.Hooks, err = l.serveHooks()
	}
	for _, shared.Agent = range l.Agents {
		l.runners = append(l.runners, shared)
	}
	return err
}

func (l *loop) checkBox() error {
	for _, program := range []string{"git", "sh"} {
		if _, err := exec.LookPath(program); err != nil {
			return problem.Usage("the image has no %s", program).
				WithFix("a box needs git and sh; install them in the image, or name it as image.base and not with --image")
		}
	}
	if unix.Access(l.Dir, unix.W_OK) != nil {
		return problem.Failure("the box, as user %d, cannot write the project", os.Getuid()).
			WithFix("let the project's owner write it, and if the engine is rootless, run it as that owner")
	}
	return nil
}

// checkClean catches changes that the user's own git overlooks. They would be
// committed with the first feature, or rolled back with it.
func (l *loop) checkClean() error {
	found, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return err
	}
	defer found.Close()
	if found.Tree == l.base.Tree {
		return nil
	}
	return problem.Usage("files differ from the last commit although `git status` does not show them: %s", text.List(found.Changed)).
		WithFix("commit or restore them; look for assume-unchanged and skip-worktree marks (`git ls-files -v`) and for changed line endings")
}

// environment is what every command starts from. It is fixed before any runs.
func (l *loop) environment() ([]string, error) {
	env := git.WithoutLocators(os.Environ())
	if !l.Sealed {
		more, err := l.unsealedVariables()
		return append(env, more...), err
	}

	// Only directories that every image leaves open to all are writable for
	// any uid, and /var/tmp is out of the way of `rm -rf /tmp/*`.
	home := "/var/tmp/home"
	if os.Mkdir(home, 0o755) != nil {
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
	env = append(env, "HOME="+home, "USER=ralph", "LOGNAME=ralph", "PATH="+os.Getenv("PATH")+":"+filepath.Dir(self))
	if owner, err := folder.Dir(l.Dir).Owner(); err == nil && owner.UID != os.Getuid() {
		// A file system that is shared into a VM can show another owner.
		env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0="+l.Dir)
	}
	return env, nil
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
