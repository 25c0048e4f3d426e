package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite" // the driver

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCleanKeepsSavedWorkAndWhatRecoveryNeeds(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, nil)
	old := p.Run(3, "touch broken", NoBroken, "--once").One("run.started").Run
	Files{"deleted/" + old + "/cache": "a backup, as ledger format 3 kept them"}.Write(t, p.StateDir())
	p.Run(3, "echo two > broken", NoBroken, "--once")
	p.EditLedger(`INSERT INTO events (run, time, type, json)
		SELECT '9' || value, '', 'run.started', '{}' FROM json_each('[1, 2, 3]')`)
	p.Start(HeldAgent).Until("holding").Signal(syscall.SIGKILL).Wait(-1)

	Files{"id": "unused"}.Write(t, p.StateDir())
	p.Env = append(p.Env, "DOCKER_HOST=unix://"+p.Home+"/none.sock")
	left := func() string {
		return Sh(t, p.StateDir(), "ls logs/* deleted/*") + p.Sh("git for-each-ref refs/ralph/")
	}
	before := left()
	Contains(t, p.OutputOf("clean", "--dry-run", "--saved-work"), "Would remove", "Runs      "+old, "refs/ralph/"+old,
		"deleted/"+old)
	Equal(t, "after a dry run", left(), before)
	p.OutputOf("logs", "--run", old)

	Contains(t, p.OutputOf("clean"), "Runs      "+old, "Gate logs "+old, "no container engine answers")
	Contains(t, p.RefusalOf("logs", "--run", old), "has no run")
	Contains(t, left(), "refs/ralph/"+old, "deleted/"+old)
	Lacks(t, left(), "logs/"+old)
	Contains(t, p.OutputOf("clean", "--saved-work", "--json"), `"runs":[]`, "refs/ralph/"+old, "deleted/"+old)
	Equal(t, "old work", Sh(t, p.StateDir(), "ls deleted"), "")
	Equal(t, "recent work", p.SavedChanges("rejected"), "A broken")

	Contains(t, p.Run(0, WriteOne).Text("notice"), "clearing up after it")
	p.AssertClean()
}

func TestCleanRemovesOnlyWhatIsThisProjectsOnTheEngine(t *testing.T) {
	t.Parallel()
	base := image(t)
	name := "ralph-box-test-" + strings.ToLower(rand.Text())
	p := newDockerProject(t, nil)
	other := NewProject(t, nil)
	other.Home = p.Home
	other.Run(0, WriteOne)
	p.Env = append(p.Env, "DOCKER_IMAGE_NAME="+name)
	tags := func() string { return p.Sh("docker images --format '{{.Repository}}:{{.Tag}}' " + name + " | sort") }
	t.Cleanup(func() { _ = exec.Command("docker", append([]string{"rmi"}, strings.Fields(tags())...)...).Run() })

	// Tags of the shared image stand for earlier builds.
	used := func(by *Project, tag string, given bool) string {
		p.Sh("docker tag " + base + " " + name + ":" + tag)
		by.EditLedger(`INSERT INTO events (run, time, type, json) VALUES ('r', '', 'box.started', ?)`,
			fmt.Sprintf(`{"image": "%s:%s", "image_given": %t}`, name, tag, given))
		return name + ":" + tag
	}
	p.OutputOf("clean")
	old := used(p, "000000000000000a", false)
	shared := used(p, "000000000000000b", false)
	used(other, "000000000000000b", false)
	given := used(p, "000000000000000c", true)
	mine := used(p, "mine", false)
	p.WriteFile(".ralph/Dockerfile", "FROM "+base+"\nLABEL test="+name+"\n")
	latest := p.Run(0, WriteOne, "--trust").One("box.started").Image

	label := " --label ralph-box.project=" + Sh(t, p.StateDir(), "cat id") + " "
	container := p.Sh("docker create --network none" + label + base + " true")
	volume := p.Sh("docker volume create" + label + name)
	t.Cleanup(func() { _ = exec.Command("docker", "rm", container).Run() })
	for _, args := range [][]string{{"clean", "--json", "--dry-run"}, {"clean", "--json"}} {
		var removed struct{ Containers, Volumes, Images []string }
		Must(t, json.Unmarshal([]byte(p.OutputOf(args...)), &removed))
		Equal(t, "removed", fmt.Sprint(removed.Containers, removed.Images), fmt.Sprintf("[%.12s] [%s]", container, old))
		Equal(t, "volumes, with the workspace's two", len(removed.Volumes), 3)
		Contains(t, fmt.Sprint(removed.Volumes), volume)
	}
	Equal(t, "volumes and container", fmt.Sprint(volumes(p), ContainerExists(t, container)), "[] false")
	Contains(t, tags(), shared, given, mine, latest)
	Lacks(t, tags(), old)
}
