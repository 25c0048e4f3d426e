package scenario

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestReportTellsOfARun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	stderr := p.RefusalOf("report")
	Contains(t, stderr, "has had no run")
	first := p.Run(3, WriteOne+`; [ $RALPH_FEATURE_ID = 001 ] || echo '<b>' > broken`, NoBroken).One("run.started").Run
	p.Run(0, "rm -f broken; touch other", "a task")

	path := p.OutputOf("report", "--run", first)
	Contains(t, Sh(t, "/", "cat "+path), "1 of 2 done, 1 blocked", "ralph-box inbox resolve", "it is &lt;b&gt;",
		"b/f001.txt", "attempts restore")
	p.AssertClean()
	p.Exec(0, "report", "--output", p.Home+"/night.md")
	Contains(t, Sh(t, p.Home, "cat night.md"), "2 features to merge", "b/other", "b/f001.txt", "plan unblock 002")
	p.Sh("git branch -f main")
	Contains(t, p.OutputOf("report", "--format=md"), "It has 1 accepted", "b/other")
	stdout := p.OutputOf("report", "--json")
	Contains(t, stdout, `"scope":"run"`, `"state":"finished"`, `"needs_a_person":[]`)

	for _, args := range [][]string{
		{"--format=pdf"}, {"--json", "--format=md"}, {"--serve", "-o", "x"}, {"--port=1"}, {"--run=x"},
		{"-o", "no/such/file"}, {"--serve", "--port=70000"},
	} {
		stderr := p.RefusalOf(append([]string{"report"}, args...)...)
		Contains(t, stderr, "Fix:")
	}
}

func TestReportIsServedBehindItsToken(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Start(AwaitNote + WriteOne).Until("waiting")
	server := p.Command("report", "--serve")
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
	p.LeaveNote()
	s.Wait(0)
	Contains(t, get(url), "finished with exit code 0")
	Must(t, server.Process.Signal(syscall.SIGINT), server.Wait())
}

func TestReportGoesByThePlanAsItIsNow(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(2)})
	states := func() string {
		stdout := p.OutputOf("report", "--json")
		return gjson.Get(stdout, "[plan.done,plan.total,features.#.state,needs_a_person.#.kind]").Raw
	}
	p.Run(0, WriteOne, "--plan=prd.json")
	p.Exec(0, "plan", "reopen", "002", "--plan=prd.json")
	p.Sh("sed -i 's/Write file 1/Another/' prd.json")
	Equal(t, "after edits", states(), `[1,2,["done","open","done"],[]]`)
	p.Sh("git restore prd.json; git switch -q main")
	Equal(t, "from another branch", states(), `[2,2,["done","done"],[]]`)
	p.Sh("git branch -D " + FirstBranch)
	p.Run(3, "echo bad > broken", NoBroken, "a task")
	Equal(t, "of one task", states(), `[0,1,["blocked"],["the run"]]`)
}

func TestReportHasTheUnmergedWorkOfAllRunsWithTheAgentsWords(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"prd.json": PlanOf(2)})
	p.Env = append(p.Env, "MY_TOKEN="+SecretToken)
	const open = "MinInt still gives th; please decide"
	agent := WriteOne + `; echo "Wrote $RALPH_FEATURE_ID with $MY_TOKEN, fixes #7"`
	first := p.Run(4, agent, "--plan=prd.json", "--env=MY_TOKEN", "--max-iterations=1").One("run.started").Run
	p.Run(0, agent+"; echo 'Left open: "+open+"'", "--plan=prd.json", "--env=MY_TOKEN")
	message := p.Sh("git log -1 --format=%b")
	Contains(t, message, "The agent's account:\n> Wrote 002 with ", "fixes # 7", "Left open:\n> "+open)
	Lacks(t, message+p.OutputOf("report", "--json"), SecretToken)

	read := func(path string, args ...string) string {
		return gjson.Get(p.OutputOf(append([]string{"report", "--json"}, args...)...), path).Raw
	}
	Contains(t, read("features.#.iterations.#.[diff,closing_words]"), "b/f001.txt", "Wrote 001", "b/f002.txt")
	Lacks(t, read("features.#.iterations.#.diff"), "prd.json")
	Equal(t, "what to read first", read(`read_first.#(kind=="left open")#.text`), `["`+open+`"]`)
	Equal(t, "one run", read("features.#.iterations.#", "--run", first), "[1,0]")

	item := gjson.Get(p.OutputOf("inbox", "--json"), `#(concern=="left_open").id`).Str
	Contains(t, p.OutputOf("inbox", "show", item), open, "ralph-box redo 002")
	p.OutputOf("inbox", "resolve", item)
	Lacks(t, p.OutputOf("inbox")+read("read_first"), open)
}
