package e2e

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A busyUser works in the checkout while runs go on, and remembers each line that it writes.
type busyUser struct {
	*project
	random *rand.Rand
	lines  []string
}

// act ignores a refusal of git's, as when the run holds the index for a moment.
func (u *busyUser) act() {
	line := fmt.Sprintf("mine-%d.", len(u.lines))
	u.lines = append(u.lines, line)
	u.sh("echo " + line + " >> " + []string{"README", "notes", "private.pid"}[u.random.IntN(3)])
	const mine = "git branch --show-current | grep -q -e ^main -e ^mine"
	actions := []string{
		"true",
		"git add README",
		"git add README notes; git commit -m 'My work'",
		mine + " && git commit -a --amend --no-edit",
		"git stash push -- README",
		"git switch -c mine-" + fmt.Sprint(len(u.lines)),
		"git switch main",
		"git switch " + firstBranch,
		"git gc --quiet",
	}
	cmd := exec.Command("sh", "-c", actions[u.random.IntN(len(actions))])
	cmd.Dir = u.dir
	_ = cmd.Run()
}

func TestUserWorksWhileRunsAreKilledAtRandom(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		const features = 12
		p := newProject(t, engine, Files{".gitignore": "*.pid\n", ".ralph/prd.json": planOf(features)})
		p.sh("git commit -q --allow-empty -m 'My work'")
		user := &busyUser{project: p, random: rand.New(rand.NewPCG(*seed, 1))}
		var last *session
		for killsLeft := *kills / 3; last == nil; killsLeft-- {
			p.sh("git stash -qu -- . ':!.ralph'") // since a dirty start is refused
			s := p.start(needsEarlier+"; echo working", noBroken)
			for s.next() && s.last().Type != "run.started" {
				continue
			}
			for events := user.random.IntN(30); s.next() && (events > 0 || killsLeft <= 0); events-- {
				if user.random.IntN(6) == 0 {
					user.act()
				}
			}
			if killsLeft <= 0 {
				last = s.wait(0)
				continue
			}
			time.Sleep(time.Duration(user.random.IntN(60_000)) * time.Microsecond)
			_ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) // it may have finished
			_ = s.cmd.Wait()
			p.sh("rm -f .git/index.lock") // which git tells the user to do
		}

		kept := p.sh("cat README; cat notes private.pid 2>/dev/null || true; git log -p --branches; git stash list --format=%H | xargs -r git log -m -p")
		Contains(t, kept, user.lines...)
		branch := last.one("run.finished").Branch
		built := p.sh("git log --reverse --grep='^feat:' --format=%s --name-only " + branch + " | xargs")
		var want []string
		for i := 1; i <= features; i++ {
			want = append(want, fmt.Sprintf("feat: Write file %d f%03[1]d.txt", i))
		}
		Equal(t, "the features' commits", built, strings.Join(want, " "))
		Equal(t, "on any branch", p.sh("git log --branches --grep='^feat:' --oneline | wc -l"), fmt.Sprint(features))
	})
}

func TestGatesAndCommitWorkDuringARun(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{})
		s := p.start(awaitNote+writeOne, noBroken).until("waiting")
		p.sh("git switch -qc mine; echo mine >> README")
		const seesMine = "--gate=test=grep mine README"
		p.do(0, "gates", "--agent=custom", seesMine)
		p.do(0, "commit", "-m", "My work", "--agent=custom", seesMine)
		p.letProceed()
		s.wait(0)
		Equal(t, "the user's branch", p.subjects(), "start; My work")
		Equal(t, "the run's commit", p.changes(firstBranch), "A f001.txt")
	})
}

func TestCommandsDoNotPushOutARunsLogs(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	const talks = "--gate=test=echo fine"
	log := p.run(0, writeOne, talks).all("gate.finished")[0].Log
	for range 21 {
		p.do(0, "gates", "--agent=custom", talks)
	}
	p.sh("test -e " + log)
}

func TestUsersEditWinsOverAFix(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"both": "1\n2\n3\n4\n5\n6\n", "same": "old\n", "broken": ""})
	cmd := p.command("gates", "--fix", "--engine=none", noBroken, "--agent-cmd",
		"rm broken; sed -i s/1/theirs/ both; echo theirs > same; touch "+p.home+"/working; until [ -e "+p.home+"/go ]; do sleep 0.05; done")
	var said strings.Builder
	cmd.Stderr = &said
	Must(t, cmd.Start())
	eventually(t, "the agent works", func() bool { return Sh(t, p.home, "ls working 2>/dev/null || true") != "" })
	p.sh("sed -i s/6/mine/ both; echo mine > same; touch " + p.home + "/go")
	_ = cmd.Wait()
	Equal(t, "files", p.sh("ls | xargs; cat both same | xargs"), "README both same\ntheirs 2 3 4 5 mine mine")
	Contains(t, said.String(), "your version stays of: same", "refs/ralph/")
	Equal(t, "the other version", p.sh("git show "+p.saved("not-applied")[0]+":same"), "theirs")
}
