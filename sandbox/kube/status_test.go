package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	core "k8s.io/api/core/v1"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

// hungryGuest uses up its memory when told to. It is not the image's own guest, so it is sent over the attach stream.
const hungryGuest = `#!/bin/sh
while printf '?' && ! timeout 0.1 head -c 1 >/dev/null; do :; done; printf '!'
read -r order
[ "$order" != eat ] || exec tail /dev/zero
sleep 600
`

func TestKubernetesNamesAPodsFate(t *testing.T) {
	if os.Getenv("RALPH_TEST_KUBERNETES") == "" {
		t.Skip("scripts/test --all runs this")
	}
	c, err := Connect(t.Context(), Options{OpenNetwork: true})
	Must(t, err)
	defer func() { Must(t, c.Close()) }()
	c.scheduleTimeout = time.Second
	guest := filepath.Join(t.TempDir(), "guest")
	Must(t, os.WriteFile(guest, []byte(hungryGuest), 0o755))
	start := func(name string, limits sandbox.Limits) (*Pod, error) {
		return c.Start(t.Context(), sandbox.Spec{
			Name:   name,
			Owner:  "fates",
			Image:  os.Getenv("RALPH_TEST_IMAGE"),
			Guest:  guest,
			Limits: limits,
			Mounts: mounts.Blind(name).Mounts,
		})
	}
	fateOf := func(p *Pod) string {
		defer p.Remove() //nolint:errcheck // Cluster.Close removes what is left
		_, _ = p.Read(make([]byte, 1))
		return fmt.Sprint(p.Diagnose(t.Context()))
	}

	_, err = start("large", sandbox.Limits{CPUs: 999})
	Contains(t, fmt.Sprint(err), "is unschedulable", "Insufficient cpu")

	p, err := start("hungry", sandbox.Limits{MemoryBytes: 64 << 20})
	Must(t, err)
	fmt.Fprintln(p, "eat")
	Contains(t, fateOf(p), "ran out of memory", "64Mi")
}

func TestStatusIsExplained(t *testing.T) {
	inState := func(container string, state core.ContainerState) core.PodStatus {
		return core.PodStatus{ContainerStatuses: []core.ContainerStatus{{Name: container, State: state}}}
	}
	waiting := func(reason string) core.PodStatus {
		return inState(boxContainer, core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: reason}})
	}
	exited := func(container, reason string) core.PodStatus {
		state := core.ContainerState{Terminated: &core.ContainerStateTerminated{Reason: reason, ExitCode: 3}}
		return inState(container, state)
	}
	unschedulable := core.PodStatus{
		Conditions: []core.PodCondition{{Type: core.PodScheduled, Reason: core.PodReasonUnschedulable}},
	}
	for _, c := range []struct {
		status  core.PodStatus
		overdue bool
		want    string
	}{
		{status: waiting("ContainerCreating"), want: "<nil>"},
		{status: waiting("ImagePullBackOff"), want: "cannot pull its image"},
		{status: unschedulable, want: "<nil>"},
		{status: unschedulable, overdue: true, want: "is unschedulable"},
		{status: core.PodStatus{Reason: "Evicted"}, want: "was evicted"},
		{status: exited(boxContainer, "OOMKilled"), want: "its limit is 64Mi"},
		{status: exited(guestContainer, "Error"), want: "did not start"},
		{status: exited(boxContainer, "Error"), want: "ended as soon as it began"},
	} {
		pod := new(Cluster).manifest(sandbox.Spec{Limits: sandbox.Limits{MemoryBytes: 64 << 20}}, "", true)
		pod.Status = c.status
		Contains(t, fmt.Sprint(new(Pod).checkStatus(pod, c.overdue)), c.want)
	}
}
