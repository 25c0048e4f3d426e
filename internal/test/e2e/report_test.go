package e2e

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestReportTellsOfARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
	_, stderr := p.exec(2, "report")
	Contains(t, stderr, "has had no run")
	first := p.run(3, writeOne+`; [ $RALPH_FEATURE_ID = 001 ] || echo '<b>' > broken`, noBroken).one("run.started").Run
	p.run(0, "rm -f broken; touch other", "a task")

	path, _ := p.exec(0, "report", "--run", first)
	Contains(t, Sh(t, "/", "cat "+path), "1 of 2 done, 1 blocked", "ralph-box inbox resolve", "it is &lt;b&gt;", "b/f001.txt", "attempts restore")
	p.assertClean()
	p.exec(0, "report", "--output", p.home+"/night.md")
	Contains(t, Sh(t, p.home, "cat night.md"), "## Needs a person\n\nNothing.", "b/other")
	stdout, _ := p.exec(0, "report", "--json")
	Contains(t, stdout, `"state":"finished"`, `"needs_a_person":[]`)

	for _, args := range [][]string{{"--format=pdf"}, {"--json", "--format=md"}, {"--serve", "-o", "x"}, {"--port=1"}, {"--run=x"}, {"-o", "no/such/file"}, {"--serve", "--port=70000"}} {
		_, stderr := p.exec(2, append([]string{"report"}, args...)...)
		Contains(t, stderr, "Fix:")
	}
}

func TestReportIsServedBehindItsToken(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	s := p.start(awaitNote + writeOne).until("waiting")
	server := p.command("report", "--serve")
	out, err := server.StdoutPipe()
	Must(t, err, server.Start())
	defer server.Process.Kill() //nolint:errcheck // it has ended, if all goes well
	url, err := bufio.NewReader(out).ReadString('\n')
	Must(t, err)
	get := func(url string) string {
		reply, err := http.Get(strings.TrimSpace(url))
		Must(t, err)
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return reply.Status + string(body)
	}
	Contains(t, url, "http://127.0.0.1:")
	Contains(t, get(url), "The run goes on", "1 unfinished")
	root := url[:strings.Index(url[len("http://"):], "/")+len("http://")]
	for _, path := range []string{"/", "/live.js", "/" + strings.Repeat("A", 26) + "/"} {
		Equal(t, path, get(root+path), "404 Not Found404 page not found\n")
	}
	p.letProceed()
	s.wait(0)
	Contains(t, get(url), "Finished with exit code 0")
	Must(t, server.Process.Signal(syscall.SIGINT), server.Wait())
}

func TestReportGoesByThePlanAsItIsNow(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"prd.json": planOf(2)})
	states := func() string {
		stdout, _ := p.exec(0, "report", "--json")
		return gjson.Get(stdout, "[plan.done,plan.total,features.#.state,needs_a_person.#.kind]").Raw
	}
	p.run(0, writeOne, "--plan=prd.json")
	p.exec(0, "plan", "reopen", "002", "--plan=prd.json")
	p.sh("sed -i 's/Write file 1/Another/' prd.json")
	Equal(t, "after edits", states(), `[1,2,["done","open","done"],[]]`)
	p.sh("git restore prd.json; git switch -q main")
	Equal(t, "from another branch", states(), `[2,2,["done","done"],[]]`)
	p.run(3, "echo bad > broken", noBroken, "a task")
	Equal(t, "of one task", states(), `[0,1,["blocked"],["the run"]]`)
}
