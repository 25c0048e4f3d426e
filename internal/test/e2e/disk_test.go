package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// moveToSmallDisk moves the project and its state to a file system that can be filled.
func moveToSmallDisk(p *Project) (disk string) {
	disk = p.TempDir()
	if err := exec.Command("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk).Run(); err != nil {
		p.Skip("mounting a small file system needs root")
	}
	p.Cleanup(func() { _ = exec.Command("umount", "--lazy", disk).Run() })
	Sh(p, disk, "cp -a "+p.Dir+" project; mkdir home")
	p.Dir = disk + "/project"
	p.Home = disk + "/home"
	return disk
}

// The disk fills up as the host's own git is called for the nth time. Some room
// is left, so that a later write is the first to fail.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	Must(t, err)
	random := rand.New(rand.NewPCG(*seed, 0))
	for range *kills / 2 {
		call := 1 + random.IntN(110)
		room := 4096 * random.IntN(2) * random.IntN(40)
		t.Run(fmt.Sprint(room, " bytes at call ", call), func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
			disk := moveToSmallDisk(p)
			outside := t.TempDir()
			Files{"git": fmt.Sprintf(`#!/bin/sh
				echo >> %[1]s/calls
				[ $(wc -l < %[1]s/calls) != %[2]d ] ||
					{ cat /dev/zero > %[3]s/filler; truncate -c -s -%[4]d %[3]s/filler; } 2>/dev/null
				exec %[5]s "$@"`, outside, call, disk, room, git)}.Write(t, outside)
			p.Env = []string{"PATH=" + outside + ":" + os.Getenv("PATH")}
			said, _ := p.Command("run", "--engine", "none", "--agent-cmd", WriteOne, NoBroken).CombinedOutput()
			t.Logf("with the disk full:\n%s", said)
			if strings.Contains(string(said), "No space left") {
				Contains(t, string(said), "free some space")
			}

			p.Env = nil
			Must(t, os.RemoveAll(disk+"/filler"))
			p.Run(0, WriteOne, NoBroken)
			p.AssertBuiltOnce(3)
		})
	}
}

func TestWorkThatTheRepositoryCannotTakeIsKept(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	home := p.Home
	disk := moveToSmallDisk(p)
	p.Home = home
	p.WriteFile(".ralph/prd.json", PlanOf(1))
	s := p.Run(1, "head -c 9000000 /dev/urandom > noise")
	Contains(t, s.Text("notice"), "it is kept in "+p.StateDir())

	Sh(t, "/", "mount -o remount,size=64m "+disk)
	p.Run(0, WriteOne)
	Equal(t, "saved", p.SavedChanges("unfinished"), "A noise")
}
