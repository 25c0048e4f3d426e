package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const token = "tok-0123456789abcdef"

func TestIgnoredFilesEnterOnlyByName(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": ".env\n.aws/\n*.tfstate\nvendor/\nlocal/\n", ".ralph/prd.json": planOf(2)})
		Files{".env": "MODE=dev\n", ".aws/credentials": "key\n", "infra/a.tfstate": "state\n", "local/notes": "notes\n"}.Write(t, p.dir)
		p.sh("git init -q vendor/lib")
		const needsEnv, look = "--gate=test=grep -q dev .env", "cat .env .aws/* infra/* local/* vendor/lib/.git/config 2>/dev/null; "

		Equal(t, "what the agent read", p.run(0, look+writeOne, "--once").text("agent.output"), "")
		Contains(t, p.run(3, writeOne, needsEnv).one("run.finished").Fix, `show_files: [".env"]`)

		Files{".ralph/config.yaml": "show_files: [.env, local, '**/*.tfstate']"}.Write(t, p.dir)
		p.run(2, writeOne)
		s := p.run(0, look+"echo MODE=dev2 > .env; rm -r local; "+writeOne, needsEnv, "--trust", "--clean-run=always")
		Equal(t, "what it read once shown", s.text("agent.output"), "MODE=dev\nstate\nnotes")
		Equal(t, "in the clean box", s.gates("clean"), "test")
		Equal(t, "the user's own", p.sh("cat .env local/notes"), "MODE=dev\nnotes")
	})
}

func TestOnlyNamedVariablesEnter(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".gitignore": "made\n", ".ralph/config.yaml": "env: {LITERAL: 'a, b'}\nsetup: echo $LITERAL > made"})
	p.env = []string{"NAMED=named", "OTHER=other"}
	s := p.run(0, `echo "$NAMED/$OTHER/$(cat made)"; `+writeOne, "--env=NAMED", `--gate=test=test "$NAMED $(cat made)" = 'named a, b'`)
	Equal(t, "agent's output", s.text("agent.output"), "named//a, b")
	Equal(t, "in the clean box", s.gates("clean"), "setup test")

	Files{".ralph/config.yaml": "env: [OTHER]"}.Write(t, p.dir)
	_, stderr := p.exec(2, "run")
	Contains(t, stderr, "not trusted: env")
	_, stderr = p.exec(2, "run", "--env=ANTHROPIC_API_KEY="+token)
	Contains(t, stderr, "never given it")
	Lacks(t, stderr, token)
}

func TestKnownSecretIsMaskedAndNeverCommitted(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		const committed = "public-0123456789abcdef"
		p := newProject(t, engine, Files{"fixture": committed})
		p.env = []string{"API_TOKEN=" + token, "LOG_FILE=" + p.home + "/run.log"}
		s := p.run(0, `echo "$API_TOKEN $TEST_TOKEN" | tee -a .ralph/progress.txt; echo $TEST_TOKEN > copy
			if grep -q 'secret is in leak'; then rm leak; else echo $API_TOKEN > leak; fi`,
			"--env=API_TOKEN", "--env=TEST_TOKEN="+committed, `--gate=lint=echo $API_TOKEN`)

		Equal(t, "attempts", s.one("iteration.accepted").Attempts, 2)
		Equal(t, "commit", p.changes("HEAD"), "A copy")
		Contains(t, s.text("agent.output"), "[secret] "+committed)
		Contains(t, p.read(".ralph/progress.txt"), "[secret] "+committed)
		Equal(t, "a gate's log", p.sh("cat "+s.all("gate.finished")[0].Log), "[secret]")
		Lacks(t, s.log.String()+p.read(".ralph/progress.txt"), token)
		Equal(t, "files that hold it", Sh(t, p.home, "grep -rl --exclude-dir=workspaces "+token+" . || true"), "")
	})
}

func TestExtraMounts(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	outside := t.TempDir()
	Files{"in, put/file": "data\n", "out/keep": ""}.Write(t, outside)
	s := p.run(0, "cat /in/file; touch /in/new /out/new 2>/dev/null; "+writeOne, "--mount", outside+"/in, put:/in", "--mount", outside+"/out:/out:rw",
		"--clean-run=always", "--gate=test=cat /in/file; ls /out")
	Equal(t, "agent's output", s.text("agent.output"), "data")
	Equal(t, "written", Sh(t, outside, "ls */new"), "out/new")
	runs := s.all("gate.finished")
	Equal(t, "the clean box has only the read-only one", p.sh("cat "+runs[len(runs)-1].Log), "data")

	Sh(t, outside, "ln -s "+p.home+" home; mkdir engine; touch engine/docker.sock")
	p.env = []string{"DOCKER_HOST=unix://" + outside + "/engine/docker.sock"}
	for source, want := range map[string]string{
		"/": "the root folder", outside + "/home": "your home folder", p.home + "/.local/state/ralph-box/projects": "state folder",
		outside + "/engine": "the engine's socket", p.dir + "/.git": "the project", outside + "/absent": "cannot be mounted",
	} {
		_, stderr := p.exec(2, "run", "--dry-run", "--mount", source+":/data")
		Contains(t, stderr, want)
	}
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": ".env\n", "package.json": `{"scripts": {"test": "x"}}`,
		".ralph/config.yaml": "allow_hosts: [docs.example]\nservices: {db: 'postgres:17'}"})
	Files{".env": ""}.Write(t, p.dir)
	p.env = []string{"DOCKER_HOST=unix://" + p.home + "/none.sock", "API_TOKEN=" + token}
	before := p.sh("ls -A; git branch")
	stdout, _ := p.exec(0, "run", "--dry-run", "--env=API_TOKEN", "--publish=8080:3000")
	Contains(t, stdout, "a run would ask for it", "/workspace (writable): a volume that lasts",
		"Hidden    .env", "API_TOKEN", "docs.example", "db: postgres:17", "127.0.0.1:8080 to 3000", "test: npm run test")
	Lacks(t, stdout, token)
	Equal(t, "the project", p.sh("ls -A; git branch"), before)
}

func TestPublishedPort(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	address := taken.Addr().(*net.TCPAddr)
	publish := fmt.Sprintf("--publish=%d:3000", address.Port)
	p := newFixture(t, "node", Files{".ralph/config.yaml": "gates: {test: off, lint: off}"})
	Contains(t, p.run(2, writeOne, publish).one("run.finished").Message, "cannot be published")
	Must(t, taken.Close())

	s := p.start(`node -e 'http.createServer((_, reply) => reply.end("from the box", () => process.exit()))
		.listen(3000, "127.0.0.1", () => console.log("listening"))'; `+writeOne, publish).until("listening")
	reply, err := http.Get("http://" + address.String())
	Must(t, err)
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	Equal(t, "reply", string(body), "from the box")
	s.wait(0)
}

func TestPostgreSQLService(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(3), ".ralph/config.yaml": "image: {packages: [postgresql]}"})
	image := p.run(0, writeOne, "--once", "--trust").one("box.started").Image
	Files{".ralph/config.yaml": `image: ` + image + `
env: {PGHOST: localhost, PGUSER: postgres}
setup: psql -c 'create table notes (body text)'
services:
  db:
    image: ` + image + `
    command: [setpriv, --reuid=postgres, --regid=postgres, --clear-groups, sh, -c, 'cd /usr/lib/postgresql/*/bin; ./initdb -A trust --no-sync /tmp/db; exec ./postgres -D /tmp/db']
    ready: pg_isready -h localhost
`}.Write(t, p.dir)
	s := p.run(0, writeOne, "--once", "--trust", `--gate=test=psql -c "insert into notes values ('a')" && psql -Atc 'select body from notes' | grep a`)
	Equal(t, "gates", s.gates("attempt")+", "+s.gates("clean"), "test, setup test")
	Equal(t, "containers left", Sh(t, p.home, "docker ps -aq --filter label=ralph-box.project=$(cat .local/state/ralph-box/projects/*/id)"), "")

	Files{".ralph/config.yaml": "image: " + image + "\nservices: {db: {image: '" + image + "', port: 1, command: sh -c 'echo no password; exit 1'}}"}.Write(t, p.dir)
	Contains(t, p.run(2, writeOne, "--trust").one("run.finished").Message, "the service db ended before it was ready", "no password")
}
