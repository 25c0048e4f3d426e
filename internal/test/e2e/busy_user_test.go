package e2e

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A busyUser works in the checkout while runs go on, and remembers each line that it writes.
type busyUser struct {
	*Project
	random *rand.Rand
	lines  []string
}

// act writes a line and runs a random git command. That may fail, as when the run holds the index.
func (u *busyUser) act() {
	line := fmt.Sprintf("mine-%d.", len(u.lines))
	u.lines = append(u.lines, line)
	u.Sh("echo " + line + " >> " + []string{"README", "notes", "private.pid"}[u.random.IntN(3)])
	const mine = "git branch --show-current | grep -q -e ^main -e ^mine"
	actions := []string{
		"true",
		"git add README",
		"git add README notes; git commit -m 'My work'",
		mine + " && git commit -a --amend --no-edit",
		"git stash push -- README",
		"git switch -c mine-" + fmt.Sprint(len(u.lines)),
		"git switch main",
		"git switch " + FirstBranch,
		"git gc --quiet",
	}
	cmd := exec.Command("sh", "-c", actions[u.random.IntN(len(actions))])
	cmd.Dir = u.Dir
	_ = cmd.Run()
}

func TestUserWorksWhileRunsAreKilledAtRandom(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		const features = 12
		p := withEngine(engine, NewProject(t, Files{".gitignore": "*.pid\n", ".ralph/prd.json": PlanOf(features)}))
		p.Sh("git commit -q --allow-empty -m 'My work'")
		user := &busyUser{Project: p, random: rand.New(rand.NewPCG(*seed, 1))}
		var last *Session
		for killsLeft := *kills / 3; last == nil; killsLeft-- {
			p.Sh("git stash -qu -- . ':!.ralph'") // since a dirty start is refused
			s := p.Start(NeedsEarlier+"; echo working", NoBroken)
			for s.Next() && s.Last().Type != "run.started" {
				continue
			}
			for events := user.random.IntN(30); s.Next() && (events > 0 || killsLeft <= 0); events-- {
				if user.random.IntN(6) == 0 {
					user.act()
				}
			}
			if killsLeft <= 0 {
				last = s.Wait(0)
				continue
			}
			time.Sleep(time.Duration(user.random.IntN(60_000)) * time.Microsecond)
			_ = syscall.Kill(-s.Cmd.Process.Pid, syscall.SIGKILL) // it may have finished
			_ = s.Cmd.Wait()
			p.Sh("rm -f .git/index.lock") // which git tells the user to do
		}

		kept := p.Sh(`cat README; cat notes private.pid 2>/dev/null || true; git log -p --branches
			git stash list --format=%H | xargs -r git log -m -p`)
		Contains(t, kept, user.lines...)
		branch := last.One("run.finished").Branch
		built := p.Sh("git log --reverse --grep='^feat:' --format=%s --name-only " + branch + " | xargs")
		var want []string
		for i := 1; i <= features; i++ {
			want = append(want, fmt.Sprintf("feat: Write file %d f%03[1]d.txt", i))
		}
		Equal(t, "the features' commits", built, strings.Join(want, " "))
		Equal(t, "on any branch", p.Sh("git log --branches --grep='^feat:' --oneline | wc -l"), fmt.Sprint(features))
	})
}
