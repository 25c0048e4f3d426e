package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// learns is an agent that cites the first and the last id in its prompt.
const learns = `prompt=$(cat); echo "$RALPH_ROLE $RALPH_ATTEMPT"; echo "$prompt" | grep -e 'not accepted:' -e '-rejected:' -e 'Guidance:'
	ids=$(echo "$prompt" | sed -n 's/^    \([0-9a-f]\{10\}\) .*/"\1"/p'); first=$(echo "$ids" | head -1); last=$(echo "$ids" | tail -1)
	mkdir -p .ralph; printf '{"lessons": [{"text": "Mind @.env", "commits": [%s, %s]}, {"text": "Made up", "commits": [%s, "0123456789"]}]}' \
		$first $last $first > .ralph/lessons.draft.json
	`

func TestLearnProposesOnlyItsSection(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		const before, after = "\xef\xbb\xbf# Rules\r\n\r\n## Project-Learned Patterns\r\n", "## Build\r\nmake"
		p := newProject(t, engine, Files{"AGENTS.md": before + "None yet.\r\n" + after})
		p.sh(`ln -s AGENTS.md CLAUDE.md; git add CLAUDE.md; git commit -qm link
			echo staged > README; git add README; echo mine >> AGENTS.md; git config core.autocrlf input`)
		const checkout = "git symbolic-ref HEAD; git rev-parse HEAD; git ls-files -s; git status --porcelain -uall; cat README AGENTS.md"
		was := p.sh(checkout)

		agent := learns + `echo theirs | tee README > stray; [ $RALPH_ATTEMPT = 2 ] || echo '{' > .ralph/lessons.draft.json`
		stdout, log := p.exec(0, "learn", "--json", "--engine", engine, "--agent-cmd", agent)
		Contains(t, log, "learn 2", "not in the shape given")
		var done struct {
			File, Branch string
			Dropped      []struct{ Text string }
		}
		Must(t, json.Unmarshal([]byte(stdout), &done))
		Equal(t, "file and dropped", fmt.Sprint(done.File, done.Dropped), "AGENTS.md[{Made up}]")
		ids := strings.Fields(p.sh("git log --format=%h --abbrev=10"))
		Equal(t, "content", p.sh("git cat-file blob "+done.Branch+":AGENTS.md"), before+"\r\n- Mind \\@.env ("+ids[0]+", "+ids[1]+")\r\n\r\n"+after)
		Equal(t, "changes", p.changes(done.Branch), "M AGENTS.md")
		Equal(t, "parent", p.sh("git rev-parse "+done.Branch+"^"), p.sh("git rev-parse HEAD"))
		Equal(t, "checkout", p.sh(checkout), was)
	})
}

func TestLearnFromARollback(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/config.yaml": "fix_attempts: 0\n"})
	learn := func(exit int, agent string, args ...string) (stdout, log string) {
		return p.exec(exit, append([]string{"learn", "--engine", none, "--agent-cmd", agent}, args...)...)
	}
	stdout, _ := learn(0, "false")
	Contains(t, stdout, "Nothing new to learn from 1 commit and 0 rollbacks")

	p.run(3, "echo badly > broken", noBroken, "--once")
	_, log := learn(3, "true")
	Contains(t, log, "no usable lessons")
	stdout, log = learn(0, learns, "--dry-run", "--since", "2w")
	Contains(t, log, "001-rejected: ", "it changed broken", "Guidance:")
	Contains(t, stdout, `- Mind \@.env`, p.sh("git rev-parse --short=10 "+p.saved("rejected")[0]), "Dropped: Made up")
	Equal(t, "branches", p.sh("git branch --list 'learn/*'"), "")

	stdout, _ = learn(0, learns)
	Contains(t, stdout, "AGENTS.md has 1 lesson on the branch learn/")
	p.sh("b=$(git branch --list 'learn/*'); git merge -q $b; git branch -qd $b")
	stdout, _ = learn(0, learns)
	Contains(t, stdout, "Nothing new to learn")
	Equal(t, "branches once it is merged", p.sh("git branch --list 'learn/*'"), "")

	for _, wrong := range []string{"--since=soon", "--commits=0", "--since=1d --commits=2", "--file=../CLAUDE.md"} {
		_, log = learn(2, "false", strings.Fields(wrong)...)
		Contains(t, log, strings.Split(wrong, "=")[0])
	}
}
