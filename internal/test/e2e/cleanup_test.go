package e2e

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite" // the driver

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func (p *project) editLedger(statement string, args ...any) {
	p.Helper()
	db, err := sql.Open("sqlite", p.stateDir()+"/ledger.db?_pragma=busy_timeout(10000)")
	Must(p, err)
	_, err = db.Exec(statement, args...)
	Must(p, err, db.Close())
}

func TestCleanKeepsSavedWorkAndWhatRecoveryNeeds(t *testing.T) {
	t.Parallel()
	p := newHeldProject(t, Files{})
	old := p.run(3, "touch broken", noBroken, "--once").one("run.started").Run
	Files{"deleted/" + old + "/cache": "a backup, as ledger format 3 kept them"}.Write(t, p.stateDir())
	p.run(3, "echo two > broken", noBroken, "--once")
	p.editLedger(`INSERT INTO events (run, time, type, json) SELECT '9' || value, '', 'run.started', '{}' FROM json_each('[1, 2, 3]')`)
	p.start(heldAgent).until("holding").signal(syscall.SIGKILL).wait(-1)

	Files{"id": "unused"}.Write(t, p.stateDir())
	p.env = append(p.env, "DOCKER_HOST=unix://"+p.home+"/none.sock")
	left := func() string {
		return Sh(t, p.stateDir(), "ls logs/* deleted/*") + p.sh("git for-each-ref refs/ralph/")
	}
	before := left()
	Contains(t, p.says("clean", "--dry-run", "--saved-work"), "Would remove", "Runs      "+old, "refs/ralph/"+old, "deleted/"+old)
	Equal(t, "after a dry run", left(), before)
	p.says("logs", "--run", old)

	Contains(t, p.says("clean"), "Runs      "+old, "Gate logs "+old, "no container engine answers")
	Contains(t, p.refuses("logs", "--run", old), "has no run")
	Contains(t, left(), "refs/ralph/"+old, "deleted/"+old)
	Lacks(t, left(), "logs/"+old)
	Contains(t, p.says("clean", "--saved-work", "--json"), `"runs":[]`, "refs/ralph/"+old, "deleted/"+old)
	Equal(t, "old work", Sh(t, p.stateDir(), "ls deleted"), "")
	Equal(t, "recent work", p.changesIn("rejected"), "A broken")

	Contains(t, p.run(0, writeOne).text("notice"), "clearing up after it")
	p.assertClean()
}

func TestCleanRemovesOnlyWhatIsThisProjectsOnTheEngine(t *testing.T) {
	t.Parallel()
	base, name := image(t), "ralph-box-test-"+strings.ToLower(rand.Text())
	p, other := newProject(t, docker, Files{}), newProject(t, none, Files{})
	other.home = p.home
	other.run(0, writeOne)
	p.env = append(p.env, "DOCKER_IMAGE_NAME="+name)
	tags := func() string { return p.sh("docker images --format '{{.Repository}}:{{.Tag}}' " + name + " | sort") }
	t.Cleanup(func() { _ = exec.Command("docker", append([]string{"rmi"}, strings.Fields(tags())...)...).Run() })

	// Tags of the shared image stand for earlier builds.
	used := func(by *project, tag string, given bool) string {
		p.sh("docker tag " + base + " " + name + ":" + tag)
		by.editLedger(`INSERT INTO events (run, time, type, json) VALUES ('r', '', 'box.started', ?)`,
			fmt.Sprintf(`{"image": "%s:%s", "image_given": %t}`, name, tag, given))
		return name + ":" + tag
	}
	p.says("clean")
	old, shared := used(p, "000000000000000a", false), used(p, "000000000000000b", false)
	used(other, "000000000000000b", false)
	given, mine := used(p, "000000000000000c", true), used(p, "mine", false)
	Files{".ralph/Dockerfile": "FROM " + base + "\nLABEL test=" + name + "\n"}.Write(t, p.dir)
	latest := p.run(0, writeOne, "--trust").one("box.started").Image

	label := " --label ralph-box.project=" + Sh(t, p.stateDir(), "cat id") + " "
	container, volume := p.sh("docker create --network none"+label+base+" true"), p.sh("docker volume create"+label+name)
	t.Cleanup(func() { _ = exec.Command("docker", "rm", container).Run() })
	for _, args := range [][]string{{"clean", "--json", "--dry-run"}, {"clean", "--json"}} {
		var removed struct{ Containers, Volumes, Images []string }
		Must(t, json.Unmarshal([]byte(p.says(args...)), &removed))
		Equal(t, "removed", fmt.Sprint(removed.Containers, removed.Images), fmt.Sprintf("[%.12s] [%s]", container, old))
		Equal(t, "volumes, with the workspace's two", len(removed.Volumes), 3)
		Contains(t, fmt.Sprint(removed.Volumes), volume)
	}
	Equal(t, "volumes and container", fmt.Sprint(p.volumes(), containerExists(t, container)), "false")
	Contains(t, tags(), shared, given, mine, latest)
	Lacks(t, tags(), old)
}
