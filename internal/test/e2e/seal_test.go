package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestIgnoredFilesEnterOnlyByName(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := withEngine(engine, NewProject(t, Files{
			".gitignore":      ".env\n.aws/\n*.tfstate\nvendor/\nlocal/\n",
			".ralph/prd.json": PlanOf(2),
		}))
		Files{
			".env":             "MODE=dev\n",
			".aws/credentials": "key\n",
			"infra/a.tfstate":  "state\n",
			"local/notes":      "notes\n",
		}.Write(t, p.Dir)
		p.Sh("git init -q vendor/lib")
		const needsEnv = "--gate=test=grep -q dev .env"
		const look = "cat .env .aws/* infra/* local/* vendor/lib/.git/config 2>/dev/null; "

		Equal(t, "what the agent read", p.Run(0, look+WriteOne, "--once").Text("agent.output"), "")
		Contains(t, p.Run(3, WriteOne, needsEnv).One("run.finished").Fix, `show_files: [".env"]`)

		p.WriteFile(".ralph/config.yaml", "show_files: [.env, local, '**/*.tfstate']")
		p.Run(2, WriteOne)
		s := p.Run(0, look+"echo MODE=dev2 > .env; rm -r local; "+WriteOne, needsEnv, "--trust", "--clean-run=always")
		Equal(t, "what it read once shown", s.Text("agent.output"), "MODE=dev\nstate\nnotes")
		Equal(t, "in the clean box", s.Gates("clean"), "test")
		Equal(t, "the user's own", p.Sh("cat .env local/notes"), "MODE=dev\nnotes")
	})
}

func TestOnlyNamedVariablesEnter(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{
		".gitignore":         "made\n",
		".ralph/config.yaml": "env: {LITERAL: 'a, b'}\nsetup: echo $LITERAL > made",
	})
	p.Env = []string{"NAMED=named", "OTHER=other"}
	s := p.Run(0, `echo "$NAMED/$OTHER/$(cat made)"; `+WriteOne, "--env=NAMED",
		`--gate=test=test "$NAMED $(cat made)" = 'named a, b'`)
	Equal(t, "agent's output", s.Text("agent.output"), "named//a, b")
	Equal(t, "in the clean box", s.Gates("clean"), "setup test")

	p.WriteFile(".ralph/config.yaml", "env: [OTHER]")
	stderr := p.RefusalOf("run")
	Contains(t, stderr, "not trusted: env")
	stderr = p.RefusalOf("run", "--env=ANTHROPIC_API_KEY="+SecretToken)
	Contains(t, stderr, "never given it")
	Lacks(t, stderr, SecretToken)
}

func TestExtraMounts(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	outside := t.TempDir()
	Files{"in, put/file": "data\n", "out/keep": ""}.Write(t, outside)
	s := p.Run(0, "cat /in/file; touch /in/new /out/new 2>/dev/null; "+WriteOne, "--mount", outside+"/in, put:/in",
		"--mount", outside+"/out:/out:rw",
		"--clean-run=always", "--gate=test=cat /in/file; ls /out")
	Equal(t, "agent's output", s.Text("agent.output"), "data")
	Equal(t, "written", Sh(t, outside, "ls */new"), "out/new")
	runs := s.All("gate.finished")
	Equal(t, "the clean box has only the read-only one", p.Sh("cat "+runs[len(runs)-1].Log), "data")

	Sh(t, outside, "ln -s "+p.Home+" home; mkdir engine; touch engine/docker.sock")
	p.Env = []string{"DOCKER_HOST=unix://" + outside + "/engine/docker.sock"}
	for source, want := range map[string]string{
		"/":               "the root folder",
		outside + "/home": "your home folder",
		p.Home + "/.local/state/ralph-box/projects": "state folder",
		outside + "/engine":                         "the engine's socket",
		p.Dir + "/.git":                             "the project",
		outside + "/absent":                         "cannot be mounted",
	} {
		stderr := p.RefusalOf("run", "--dry-run", "--mount", source+":/data")
		Contains(t, stderr, want)
	}
}

func TestPublishedPort(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	address := taken.Addr().(*net.TCPAddr)
	publish := fmt.Sprintf("--publish=%d:3000", address.Port)
	p := newFixture(t, "node", Files{".ralph/config.yaml": "gates: {test: off, lint: off}\nrequire_tests: false"})
	Contains(t, p.Run(2, WriteOne, publish).One("run.finished").Message, "cannot be published")
	Must(t, taken.Close())

	s := p.Start(`node -e 'http.createServer((_, reply) => reply.end("from the box", () => process.exit()))
		.listen(3000, "127.0.0.1", () => console.log("listening"))'; `+WriteOne, publish).Until("listening")
	reply, err := http.Get("http://" + address.String())
	Must(t, err)
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	Equal(t, "reply", string(body), "from the box")
	s.Wait(0)
}

func TestPostgreSQLService(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{
		".ralph/prd.json":    PlanOf(3),
		".ralph/config.yaml": "image: {packages: [postgresql]}",
	})
	image := p.Run(0, WriteOne, "--once", "--trust").One("box.started").Image
	Files{".ralph/config.yaml": `image: ` + image + `
env: {PGHOST: localhost, PGUSER: postgres}
setup: psql -c 'create table notes (body text)'
services:
  db:
    image: ` + image + `
    command: [setpriv, --reuid=postgres, --regid=postgres, --clear-groups, sh, -c,
      'cd /usr/lib/postgresql/*/bin; ./initdb -A trust --no-sync /tmp/db; exec ./postgres -D /tmp/db']
    ready: pg_isready -h localhost
`}.Write(t, p.Dir)
	s := p.Run(0, WriteOne, "--once", "--trust",
		`--gate=test=psql -c "insert into notes values ('a')" && psql -Atc 'select body from notes' | grep a`)
	Equal(t, "gates", s.Gates("attempt")+", "+s.Gates("clean"), "test, setup test")
	Equal(t, "containers left", p.Containers(), "")

	p.WriteFile(".ralph/config.yaml",
		"image: "+image+"\nservices: {db: {image: '"+image+"', port: 1, command: sh -c 'echo no password; exit 1'}}")
	Contains(t, p.Run(2, WriteOne, "--trust").One("run.finished").Message, "the service db ended before it was ready",
		"no password")
}

func TestBoxGetsOnlyWhatTheBaseCommitReaches(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(2)})
	p.Sh(`git config remote.origin.url https://token-123@example.com/x; echo stashed-secret > README; git stash -q
		git switch -qc other; echo branch-secret > secret; git add secret; git commit -qm other`)
	const dump = WriteOne + "; git cat-file --batch-all-objects --batch | grep -a -e secret -e hello; cat .git/config"
	Contains(t, p.Run(0, dump, "--once").Text("agent.output"), "branch-secret")

	p.Sh("git switch -q main")
	p.WriteFile(".ralph/prd.json", PlanOf(1))
	seen := p.Run(0, dump).Text("agent.output")
	Contains(t, seen, "hello")
	Lacks(t, seen, "secret", "token-123")
}

func TestGitWorksInSubmodules(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/config.yaml": NoFixes})
	const add = "git -c protocol.file.allow=always submodule -q add "
	inner := NewRepo(t, Files{"inner": ""})
	outer := NewRepo(t, Files{"outer": ""})
	Sh(t, outer, add+inner+" nested; git commit -qm nested")
	p.Sh(add + outer + " 'libs/a, é'; git clone -q " + inner + " embedded; " + add + inner + ` embedded
		git commit -qm submodules
		git -c protocol.file.allow=always submodule -q update --init --recursive
		git submodule -q foreach --recursive 'echo secret | git hash-object -w --stdin; git config my.token secret'`)

	stdout := p.OutputOf("shell", "--agent", "custom", "sh", "-ec", `git submodule -q foreach --recursive '
		git status --short; git ls-files; git config --list; git cat-file --batch-all-objects --batch'`)
	Contains(t, stdout, "nested\nouter\n", "\ninner\n")
	Lacks(t, stdout, "secret", " M ", "?? ")

	p.Sh("echo patched > embedded/inner")
	Contains(t, p.Run(2, WriteOne).Stdout.String(), "the submodule embedded has uncommitted changes")
	p.Sh("git submodule foreach git stash -u")

	seen := p.Run(0, `git submodule status --recursive | grep -c '^ '
		git submodule -q update --init --recursive && `+FailsOnce("rm README"),
		NoBroken, "--clean-run=always",
		"--gate", "git=git status && git submodule status && cd libs/*/nested && git status && cat inner")
	Equal(t, "submodules in order", seen.All("agent.output")[0].Text, "3")
	p.AssertClean()
}
