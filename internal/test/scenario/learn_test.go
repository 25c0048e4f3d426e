package scenario

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// citesCommits is an agent that cites the first and the last id in its prompt.
const citesCommits = `prompt=$(cat); echo "$RALPH_ROLE $RALPH_ATTEMPT"
	echo "$prompt" | grep -e 'not accepted:' -e '-rejected:' -e 'Guidance:'
	ids=$(echo "$prompt" | sed -n 's/^    \([0-9a-f]\{10\}\) .*/"\1"/p'); first=$(echo "$ids" | head -1)
	last=$(echo "$ids" | tail -1)
	mkdir -p .ralph; printf '{"lessons": [{"text": "Mind @.env", "commits": [%s, %s]},
		{"text": "Made up", "commits": [%s, "0123456789"]}]}' \
		$first $last $first > .ralph/lessons.draft.json
	`

func TestLearnProposesOnlyItsSection(t *testing.T) {
	t.Parallel()
	const before = "\xef\xbb\xbf# Rules\r\n\r\n## Project-Learned Patterns\r\n"
	const after = "## Build\r\nmake"
	p := NewProject(t, Files{"AGENTS.md": before + "None yet.\r\n" + after})
	p.Sh(`ln -s AGENTS.md CLAUDE.md; git add CLAUDE.md; git commit -qm link
		echo staged > README; git add README; echo mine >> AGENTS.md; git config core.autocrlf input`)
	const checkout = `git symbolic-ref HEAD; git rev-parse HEAD; git ls-files -s; git status --porcelain -uall
		cat README AGENTS.md`
	was := p.Sh(checkout)

	agent := citesCommits + `echo theirs | tee README > stray
		[ $RALPH_ATTEMPT = 2 ] || echo '{' > .ralph/lessons.draft.json`
	stdout, log := p.Exec(0, "learn", "--json", "--engine=none", "--agent-cmd", agent)
	Contains(t, log, "learn 2", "not in the shape given")
	var done struct {
		File, Branch string
		Dropped      []struct{ Text string }
	}
	Must(t, json.Unmarshal([]byte(stdout), &done))
	Equal(t, "file and dropped", fmt.Sprint(done.File, done.Dropped), "AGENTS.md[{Made up}]")
	ids := strings.Fields(p.Sh("git log --format=%h --abbrev=10"))
	Equal(t, "content", p.Sh("git cat-file blob "+done.Branch+":AGENTS.md"),
		before+"\r\n- Mind \\@.env ("+ids[0]+", "+ids[1]+")\r\n\r\n"+after)
	Equal(t, "changes", p.Changes(done.Branch), "M AGENTS.md")
	Equal(t, "parent", p.Sh("git rev-parse "+done.Branch+"^"), p.Sh("git rev-parse HEAD"))
	Equal(t, "checkout", p.Sh(checkout), was)
}

func TestLearnFromARollback(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	learn := func(exit int, agent string, args ...string) (stdout, log string) {
		return p.Exec(exit, append([]string{"learn", "--engine=none", "--agent-cmd", agent}, args...)...)
	}
	stdout, _ := learn(0, "false")
	Contains(t, stdout, "Nothing new to learn from 1 commit and 0 rollbacks")

	p.Run(3, "echo badly > broken", NoBroken, "--once")
	_, log := learn(3, "true")
	Contains(t, log, "no usable lessons")
	stdout, log = learn(0, citesCommits, "--dry-run", "--since", "2w")
	Contains(t, log, "001-rejected: ", "it changed broken", "Guidance:")
	Contains(t, stdout, `- Mind \@.env`, p.Sh("git rev-parse --short=10 "+p.SavedRefs("rejected")[0]),
		"Dropped: Made up")
	Equal(t, "branches", p.Sh("git branch --list 'learn/*'"), "")

	stdout, _ = learn(0, citesCommits)
	Contains(t, stdout, "AGENTS.md has 1 lesson on the branch learn/")
	p.Sh("b=$(git branch --list 'learn/*'); git merge -q $b; git branch -qd $b")
	stdout, _ = learn(0, citesCommits)
	Contains(t, stdout, "Nothing new to learn")
	Equal(t, "branches once it is merged", p.Sh("git branch --list 'learn/*'"), "")

	for _, wrong := range []string{"--since=soon", "--commits=0", "--since=1d --commits=2", "--file=../CLAUDE.md"} {
		_, log = learn(2, "false", strings.Fields(wrong)...)
		Contains(t, log, strings.Split(wrong, "=")[0])
	}
}
