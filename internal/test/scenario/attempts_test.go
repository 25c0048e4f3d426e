package scenario

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/creack/pty"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAttemptsAreListedShownAndRestored(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, Files{"list": "1\n2\n3\n4\n5\n", "old": "old\n", ".gitattributes": "* diff=x\n"})
	Equal(t, "with none", p.OutputOf("attempts", "--json"), "[]\n")
	p.Run(3, "echo first > broken", NoBroken, "--once")
	p.Run(3, `echo second > broken; sed s/5/five/ list > l; mv l list; rm -f old
		mkdir -p new; printf '\033[2Jloud\n' > 'new/a b'; printf '\0\1' > new/binary`, NoBroken, "--once")

	var all []struct{ ID, Ref string }
	Must(t, json.Unmarshal([]byte(p.OutputOf("attempts", "--json")), &all))
	id := all[0].ID
	Contains(t, p.OutputOf("attempts"), id, "rejected", "001", "gate test failed",
		"broken, list, new/a b, new/binary, old")
	Contains(t, p.OutputOf("attempts", "show", all[1].Ref, "--json"), "+first")
	Contains(t, p.RefusalOf("attempts", "show", "HEAD"), "no attempt")

	p.Sh(`printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD/.git" > .git/hooks/post-index-change
		chmod +x .git/hooks/post-index-change
		git config diff.external .git/hooks/post-index-change; git config diff.x.textconv .git/hooks/post-index-change`)
	show := p.Command("attempts", "show", id[:7])
	show.SysProcAttr = nil
	terminal, err := pty.Start(show)
	Must(t, err)
	shown, _ := io.ReadAll(terminal)
	Must(t, show.Wait(), terminal.Close())
	Contains(t, string(shown), "+loud", "+five")
	Lacks(t, string(shown), "\x1b")

	git := "git -c core.hooksPath=/dev/null "
	state := func() string {
		return p.Sh(git + "status --porcelain --ignored; cat list old; cat new new/* 2>&1 || true")
	}
	for _, c := range []struct{ before, want, after string }{
		{"echo mine >> list", "in the way of list", git + "checkout list"},
		{"echo new >> .git/info/exclude; echo mine > new", "in the way of new/a b", "rm new"},
		{"mkdir new; echo mine > new/binary", "in the way of new/binary", "rm -r new"},
		{
			"echo other > list; " + git + "commit -qam other", "conflicts with later commits in list",
			git + "reset -q --hard HEAD^",
		},
	} {
		p.Sh(c.before)
		before := state()
		Contains(t, p.RefusalOf("attempts", "restore", id), c.want)
		Equal(t, "the project", state(), before)
		p.Sh(c.after)
	}

	p.Sh("sed s/3/three/ list > l; mv l list; " + git + "commit -qam three; echo mine >> README")
	Contains(t, p.OutputOf("attempts", "restore", id), "Restored "+id)
	Equal(t, "files", p.Sh("cat list README broken; wc -c < new/binary | tr -d ' '; test ! -e old; test ! -e .git/ran"),
		"1\n2\nthree\n4\nfive\nhello\nmine\nsecond\n2")

	p.Sh("git stash -qu -- . ':!.ralph'; rm -rf new")
	p.Start(HeldAgent).Until("holding")
	Contains(t, p.OutputOf("attempts", "restore", id), "Restored "+id) // a run is not disturbed by it
}
